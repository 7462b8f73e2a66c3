// The editor: puts its parts together, and sends the steps with the form at sign-off.

import { Draft } from "./editor/draft.js";
import { Figures } from "./editor/figures.js";
import { History } from "./editor/steps.js";
import { stageFor, Tools } from "./editor/tools.js";
import { View } from "./editor/view.js";
import { request } from "./request.js";

const element = (id) => document.getElementById(id);
const form = element("review");
const fields = form.elements;
const setup = JSON.parse(form.dataset.setup);

const stage = stageFor(setup);
const draft = new Draft(form, setup);
const figures = new Figures(form, setup);
export const history = await History.load(setup).catch((error) => {
  complain("The result could not be loaded. Reload the page.");
  throw error;
});
const view = new View(stage, setup, history.regions);
const tools = new Tools(stage, history, view, take);

function complain(words) {
  Object.assign(element("problem"), { textContent: words, hidden: !words });
}

function show() {
  const { state } = history;
  const wound = fields.wound_label?.value ?? setup.wound;
  element("undo").disabled = !history.steps.length;
  element("redo").disabled = !history.undone.length;
  if ((fields.millimetres.valueAsNumber || null) !== (state.line?.millimetres ?? null)) {
    fields.millimetres.value = state.line?.millimetres ?? "";
  }
  figures.show(state, wound);
  tools.showOptions();
  view.show({ ...state, wound });
}

function changed() {
  show();
  draft.save(history);
}

function take(step) {
  if (history.steps.length >= setup.maxSteps) {
    return complain(`A review holds up to ${setup.maxSteps} steps. Undo some, and use a larger brush.`);
  }
  history.add(step);
  changed();
  if (step.line && !("millimetres" in step.line)) fields.millimetres.focus();
}

/** A length belongs to the step that drew its line. Changing an earlier review's is a step of its own. */
function setLength() {
  const { line } = history.state;
  const millimetres = fields.millimetres.valueAsNumber || null;
  if (line === setup.edits.line) take({ tool: "line", line: { ...line, millimetres } });
  else line.millimetres = millimetres;
}

function edits() {
  const findings = [...form.querySelectorAll(":not([hidden]) > [data-finding]")].map((it) => [it.dataset.finding, it.value.trim()]);
  return {
    steps: history.steps.filter(({ tool }) => tool !== "line"),
    wound_label: fields.wound_label?.value,
    line: history.state.line,
    spacing: fields.spacing.checked ? setup.spacing : null,
    findings: Object.fromEntries(findings.filter(([, value]) => value)),
    height_cm: fields.height_cm.valueAsNumber || null,
    weight_kg: fields.weight_kg.valueAsNumber || null,
    tissues_checked: fields.tissues_checked.checked,
    comment: fields.comment.value,
  };
}

async function signOff(event) {
  event.preventDefault();
  element("sign").disabled = true;
  const answer = await request(location.href, { edits: edits(), after: setup.after })
    .then((response) => response.json())
    .catch(() => ({ problem: "The node did not answer. Your edits are still here: sign off again." }));
  if (answer.next) {
    draft.discard();
    location.assign(answer.next);
  } else {
    complain(answer.problem);
    element("sign").disabled = false;
  }
}

for (const action of ["undo", "redo"]) {
  element(action).addEventListener("click", () => {
    if (tools.gesture) return;
    history[action]();
    changed();
  });
}
element("rest").addEventListener("input", ({ target }) => {
  take({ tool: "rest", zone: target.value });
  target.value = "";
});
fields.millimetres.addEventListener("input", setLength);
element("remove-line").addEventListener("click", () => take({ tool: "line", line: null }));
element("cancel").addEventListener("click", () => draft.discard());
form.addEventListener("input", changed);
form.addEventListener("submit", signOff);

element("restored").hidden = !draft.restore(history);
show();
element("sign").disabled = false;
// One process decodes for the console, so the photo goes first.
if (setup.layers.length) stage.element.querySelector("img").decode().catch(() => {}).then(() => figures.findScale()).then(show);
