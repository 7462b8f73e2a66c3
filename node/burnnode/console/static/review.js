// The editor on a page of its own.

import { Editor } from "./editor/editor.js";
import { send } from "./editor/sign-off.js";

const sign = document.getElementById("sign");
const editor = new Editor(location.href, document.querySelector(".workspace"), sign.form);

async function signOff() {
  sign.disabled = true;
  const { next, problem } = await send(editor.signOff);
  if (next) return location.assign(next);
  editor.complain(problem);
  sign.disabled = false;
}

await editor.load().catch((error) => {
  editor.complain("The result could not be loaded. Reload the page.");
  throw error;
});
export const { history } = editor;
editor.open(signOff);
sign.disabled = false;
