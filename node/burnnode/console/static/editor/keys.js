// The editor's shortcuts. None fires while a field takes the keys.

const FIELDS = "textarea, select, input:not([type=radio], [type=checkbox], [type=range])";

const element = (id) => document.getElementById(id);

export const keys = { spaceHeld: false };

export const isTyping = () => document.activeElement.matches(FIELDS) && !document.activeElement.matches("select");

function choose(control) {
  if (!control?.matches("option")) return control?.click();
  control.selected = true;
  control.parentElement.dispatchEvent(new Event("input", { bubbles: true }));
}

addEventListener("keydown", (event) => {
  const [key, isChord] = [event.key?.toLowerCase() ?? "", event.ctrlKey || event.metaKey];
  if (event.target.matches(FIELDS)) {
    if (key === "escape") event.target.blur();
    // Drawing a line puts the focus in its length, where there is nothing to undo yet.
    const undoesLine = isChord && key === "z" && event.target.name === "millimetres" && !event.target.value;
    if (!undoesLine) return;
  }
  if (isChord) {
    if (key !== "z") return;
    event.preventDefault(); // or the browser would also undo what was last typed
    element(event.shiftKey ? "redo" : "undo")?.click();
  } else if (key === " " && element("viewport")?.matches(":hover")) {
    keys.spaceHeld = true;
    event.preventDefault();
  } else if (!event.altKey && !event.repeat) {
    choose(document.querySelector(`[data-key="${CSS.escape(key)}"]:enabled:not([hidden] *)`));
  }
});
addEventListener("keyup", (event) => event.key === " " && (keys.spaceHeld = false));
addEventListener("blur", () => (keys.spaceHeld = false));

// Enter in a field must not sign a report.
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("#review :is(input, select)")) event.preventDefault();
});

// A control that was used with the pointer gives the keys back, or Enter and the letters would go to it.
let isByPointer = false;
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (isByPointer = type === "pointerdown"), true);
for (const [type, controls] of [["click", "button, summary, [type=radio], [type=checkbox], [type=range]"], ["change", "select"]]) {
  addEventListener(type, () => isByPointer && document.activeElement.matches(controls) && document.activeElement.blur());
}
