// The mark is the photo's and no part of a review, so it is saved as soon as it changes.

import { complain, post } from "./post.js";

let saving = Promise.resolve();

async function save(box, identifiable) {
  const part = box.closest("div");
  try {
    await post(`/images/${box.dataset.identifiable}/identifiable`, new URLSearchParams({ identifiable }));
    box.defaultChecked = identifiable;
    complain(part);
  } catch (error) {
    box.checked = box.defaultChecked;
    complain(part, `The mark was not saved. ${error.message}`);
  }
}

document.addEventListener(
  "input",
  (event) => {
    const box = event.target;
    if (!box.dataset.identifiable) return;
    event.stopPropagation(); // the editor would take it for an unsigned edit
    const { checked } = box;
    saving = saving.then(() => save(box, checked));
  },
  { capture: true },
);
