// Finds a patient, and shows the one who was chosen for confirmation.

import { complain, post } from "./post.js";

export const section = document.getElementById("patient");
const [finding, search, found, chosen, change, given] = ["finding", "search", "found", "chosen", "change", "given"].map(
  (id) => document.getElementById(id),
);
const latest = new Map(); // by element, so that a late answer cannot replace a newer one

async function fill(element, url, body) {
  latest.set(element, body);
  const html = await (await post(url, body)).text();
  if (latest.get(element) === body) element.innerHTML = html;
  return latest.get(element) === body;
}

async function find() {
  const body = new FormData(search);
  complain(section);
  try {
    if (!(await fill(found, "/add-photos/search", body))) return;
    body.set("everywhere", "true");
    await fill(found, "/add-photos/search", body);
  } catch (error) {
    found.replaceChildren();
    complain(section, error.message);
  }
}

function show(words) {
  latest.delete(chosen);
  chosen.textContent = words;
  finding.hidden = Boolean(words);
  change.hidden = !words;
  complain(section);
  section.dispatchEvent(new Event("chosen"));
}

export async function choose(form) {
  const body = new FormData(form);
  show("Checking the patient…");
  section.scrollIntoView({ block: "nearest" });
  try {
    await fill(chosen, "/add-photos/check", body);
    section.dispatchEvent(new Event("chosen"));
  } catch (error) {
    if (latest.get(chosen) !== body) return;
    show("");
    complain(section, error.message);
  }
}

section.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target === search) find();
  else if (event.target.matches(".choice")) choose(event.target);
});
change.addEventListener("click", () => show(""));

if (given) choose(given);
if ("worklist" in search.dataset) find();
