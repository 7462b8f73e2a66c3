// Lists the chosen photos, each with its own site and date, and sends them for the confirmed patient.

import { choose, section } from "./choose-patient.js";
import { complain, post } from "./post.js";

const form = document.getElementById("photos");
const list = form.querySelector("ol");
const send = document.getElementById("send");
const { maxPhotos, maxMegabytes } = form.dataset;
const files = new Map(); // by row
let previews = Promise.resolve(); // one at a time, so that the first shows soon

const confirmation = () => document.getElementById("confirmation");
const today = () => new Date().toLocaleDateString("sv"); // which writes YYYY-MM-DD

function relabel() {
  [...list.children].forEach((row, place) => (row.querySelector("b").textContent = `Photo ${place + 1}`));
  const count = files.size ? ` ${files.size} photo${files.size > 1 ? "s" : ""}` : "";
  send.textContent = `Send${count}${confirmation() ? ` for ${confirmation().dataset.name}` : ""}`;
}

function add(file, isFromCamera) {
  const row = document.getElementById("photo").content.firstElementChild.cloneNode(true);
  row.querySelector("small").textContent = file.name;
  row.querySelector("button").addEventListener("click", () => {
    files.delete(row);
    row.remove();
    complain(form);
    relabel();
  });
  if (isFromCamera) row.querySelector("[name=taken]").value = today();
  files.set(row, file);
  list.append(row);
  previews = previews.then(() => files.has(row) && preview(row, file));
}

async function preview(row, file) {
  const body = new FormData();
  body.set("photo", file);
  try {
    const { thumbnail, day } = await (await post("/add-photos/preview", body)).json();
    row.querySelector("[name=taken]").value ||= day;
    const bytes = Uint8Array.from(atob(thumbnail), (character) => character.charCodeAt(0));
    const picture = await createImageBitmap(new Blob([bytes]));
    const canvas = Object.assign(row.querySelector("canvas"), { width: picture.width, height: picture.height });
    canvas.getContext("2d").drawImage(picture, 0, 0);
  } catch (error) {
    complain(row, error.message);
  }
}

function obstacle() {
  const megabytes = [...files.values()].reduce((sum, file) => sum + file.size, 0) / 1e6;
  if (!confirmation()) return "Choose the patient first.";
  if (!files.size) return "Take or choose a photo first.";
  if (files.size > maxPhotos || megabytes >= maxMegabytes) return `Send up to ${maxPhotos} photos, and ${maxMegabytes} MB in all.`;
  return "";
}

for (const input of form.querySelectorAll("[type=file]")) {
  input.addEventListener("change", () => {
    for (const file of input.files) add(file, input.hasAttribute("capture"));
    input.value = "";
    complain(form);
    relabel();
  });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  complain(form, obstacle());
  if (obstacle() || !confirmation().reportValidity()) return;
  const body = new FormData(form);
  for (const [name, value] of new FormData(confirmation())) body.set(name, value);
  for (const file of files.values()) body.append("photos", file);
  send.textContent = "Sending…";
  form.inert = section.inert = true;
  try {
    const { next } = await (await post("/add-photos", body)).json();
    files.clear();
    location.replace(next);
  } catch (error) {
    form.inert = section.inert = false;
    if (error.cause === 409) await choose(confirmation()); // there may be more to warn of by now
    relabel();
    complain(form, error.message);
  }
});

section.addEventListener("chosen", () => {
  complain(form);
  relabel();
});
// A photo from the camera is nowhere else.
addEventListener("beforeunload", (event) => files.size && event.preventDefault());
