// The editor's shortcuts. None fires while a field takes the keys.

const FIELDS = "textarea, select, input:not([type=radio], [type=checkbox], [type=range])";

const element = (id) => document.getElementById(id);

export const keys = { spaceHeld: false };

export const isTyping = () => document.activeElement.matches(FIELDS) && !document.activeElement.matches("select");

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
    element(event.shiftKey ? "redo" : "undo").click();
  } else if (key === " " && element("viewport").matches(":hover")) {
    keys.spaceHeld = true;
    event.preventDefault();
  } else if (!event.altKey) {
    document.querySelector(`[data-key="${CSS.escape(key)}"]:not([hidden] *)`)?.click();
  }
});
addEventListener("keyup", (event) => event.key === " " && (keys.spaceHeld = false));
addEventListener("blur", () => (keys.spaceHeld = false));

// Enter in a field must not sign a report.
element("review").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input, select")) event.preventDefault();
});
