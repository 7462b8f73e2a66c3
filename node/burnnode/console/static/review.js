// The editor: turns a mouse, a pen or a finger into steps, and sends them with the form at sign-off.

import { Layers } from "./layers.js";
import { request } from "./request.js";
import { Stage } from "./zoom.js";

const MIN_LINE_PIXELS = 10;

const element = (id) => document.getElementById(id);
const chosen = (name) => document.querySelector(`[name=${name}]:checked`).value;
const stateOf = (input) => (input.type === "checkbox" ? "checked" : "value");
const form = element("review");
const fields = form.elements;
const inputs = [...form.querySelectorAll("input, select, textarea")];
const viewport = element("viewport");
const setup = JSON.parse(form.dataset.setup);

// A draft outlives a reload, a sign-in that has run out, and a colleague's sign-off. It holds only what
// this reviewer changed, so that it can lie on top of the colleague's version.
const draftKey = [setup.draftKey, form.dataset.reviewer].join(" ");
const draft = JSON.parse(sessionStorage.getItem(draftKey));
const nameOf = (input) => input.dataset.finding ?? input.name;
fields.millimetres.value = setup.edits.line?.millimetres ?? "";
const untouched = new Map(inputs.map((input) => [input, input[stateOf(input)]]));
let steps = (draft?.steps ?? []).flatMap(fitted);
let line = draft && "line" in draft ? draft.line : setup.edits.line;
let undone = [];
let gesture = null; // what one pointer is doing: its id, and how it moves and ends
let spaceHeld = false;

const movesPicture = (event) => event.type === "wheel" || event.button === 1 || spaceHeld || chosen("tool") === "pan";
const stage = new Stage(viewport, setup.columns / setup.rows, movesPicture);
const layers = await Layers.load(setup).catch((error) => {
  complain("The result could not be loaded. Reload the page.");
  throw error;
});

/** A draft's step for the result as it is now, or none if what it changed is gone. */
function fitted(step) {
  if (step.tool === "cluster") return String(draft.regions) === String(setup.regions) ? [step] : [];
  const label = step.label === draft.wound ? setup.wound : step.label;
  return setup.layers.some((layer) => layer.label === label) ? [{ ...step, label }] : [];
}

function complain(words) {
  Object.assign(element("problem"), { textContent: words, hidden: !words });
}

function pointOf(event) {
  const [x, y] = stage.locate(event);
  return [Math.round(x * setup.columns * 10) / 10, Math.round(y * setup.rows * 10) / 10];
}

/** The brush keeps its size on the screen, so zooming in makes it finer. */
function brushRadius() {
  const radius = (element("size").value / 2) * (setup.columns / stage.element.clientWidth);
  return Math.min(Math.max(radius, 0.5), setup.maxRadius);
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

function showLine(shown) {
  element("line").setAttribute("d", shown ? `M${shown.start} L${shown.end}` : "");
}

function showState() {
  element("undo").disabled = !steps.length;
  element("redo").disabled = !undone.length;
  element("no-line").hidden = Boolean(line);
  element("with-line").hidden = fields.millimetres.disabled = !line;
  for (const part of form.querySelectorAll("[data-burn-only]")) part.hidden = fields.wound_label.value !== "Burn";
  showLine(line);
}

function changed() {
  showState();
  const touched = inputs.filter((input) => input[stateOf(input)] !== untouched.get(input));
  const typed = Object.fromEntries(touched.map((input) => [nameOf(input), input[stateOf(input)]]));
  const drawn = line === setup.edits.line ? {} : { line };
  sessionStorage.setItem(draftKey, JSON.stringify({ steps, typed, ...drawn, wound: setup.wound, regions: setup.regions }));
}

function add(step) {
  if (steps.length >= setup.maxSteps) {
    complain(`A review holds up to ${setup.maxSteps} steps. Undo some, and use a larger brush.`);
    return layers.redraw(steps);
  }
  steps.push(step);
  undone = [];
  changed();
}

function shift(from, to) {
  if (!from.length || gesture) return;
  to.push(from.pop());
  layers.redraw(steps);
  changed();
}

function startStroke(event) {
  const step = { tool: chosen("tool"), label: element("label").value, radius: brushRadius(), points: [pointOf(event)] };
  layers.draw(step);
  const extend = (event, least) => {
    const [last, point] = [step.points.at(-1), pointOf(event)];
    if (distance(last, point) <= least) return;
    step.points.push(point);
    layers.draw({ ...step, points: [last, point] });
  };
  return {
    move: (event) => extend(event, step.radius / 5),
    end(event) {
      extend(event, 0);
      add(step);
    },
  };
}

function startLine(event) {
  const start = pointOf(event);
  return {
    move: (event) => showLine({ start, end: pointOf(event) }),
    end(event) {
      if (distance(start, pointOf(event)) < MIN_LINE_PIXELS) return showState();
      line = { start, end: pointOf(event) };
      fields.millimetres.value = ""; // the length of an earlier line is not this one's
      changed();
      fields.millimetres.focus();
    },
  };
}

function startMove() {
  return {
    move() {},
    end(event) {
      const step = { tool: "cluster", region: layers.regionAt(stage.locate(event)), tissue: Number(chosen("tissue")) };
      if (step.region === null) return;
      layers.draw(step);
      add(step);
      layers.drawClusters(steps);
    },
  };
}

function abandon() {
  gesture = null;
  layers.redraw(steps);
  showState();
}

viewport.addEventListener("pointerdown", (event) => {
  if (gesture && stage.isPinched) return abandon();
  // A palm may come down before the pen does.
  if (gesture && event.pointerType === "pen") abandon();
  if (gesture || !event.isPrimary || event.button !== 0 || movesPicture(event)) return;
  const start = { brush: startStroke, eraser: startStroke, line: startLine, cluster: startMove }[chosen("tool")];
  gesture = { id: event.pointerId, ...start(event) };
});
viewport.addEventListener("pointermove", (event) => {
  const [cx, cy] = pointOf(event);
  const r = ["brush", "eraser"].includes(chosen("tool")) ? brushRadius() : 0;
  for (const [name, value] of Object.entries({ cx, cy, r })) element("cursor").setAttribute(name, value);
  if (gesture?.id === event.pointerId) gesture.move(event);
});
viewport.addEventListener("pointerup", (event) => {
  if (gesture?.id !== event.pointerId) return;
  const { end } = gesture;
  gesture = null;
  end(event);
});
viewport.addEventListener("pointercancel", (event) => gesture?.id === event.pointerId && abandon());
viewport.addEventListener("pointerleave", () => element("cursor").setAttribute("r", 0));

function showTool() {
  const tool = (viewport.dataset.tool = chosen("tool"));
  for (const part of document.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.includes(tool);
  element("clusters").hidden = tool !== "cluster";
}

for (const tool of document.querySelectorAll("[name=tool]")) tool.addEventListener("change", showTool);
form.addEventListener("input", changed);
element("undo").addEventListener("click", () => shift(steps, undone));
element("redo").addEventListener("click", () => shift(undone, steps));
element("cancel").addEventListener("click", () => sessionStorage.removeItem(draftKey));
element("remove-line").addEventListener("click", () => {
  line = null;
  changed();
});

addEventListener("keydown", (event) => {
  if (event.target.closest("form")) return;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) {
    if (key === "z") element(event.shiftKey ? "redo" : "undo").click();
  } else if (key === " " && viewport.matches(":hover")) {
    spaceHeld = true;
    event.preventDefault();
  } else {
    document.querySelector(`[data-key="${CSS.escape(key)}"]`)?.click();
  }
});
for (const type of ["keyup", "blur"]) addEventListener(type, () => (spaceHeld = false));

function edits() {
  const findings = [...form.querySelectorAll(":not([hidden]) > [data-finding]")].map((it) => [it.dataset.finding, it.value.trim()]);
  return {
    steps,
    wound_label: fields.wound_label?.value,
    line: line && { start: line.start, end: line.end, millimetres: fields.millimetres.valueAsNumber },
    findings: Object.fromEntries(findings.filter(([, value]) => value)),
    height_cm: fields.height_cm.valueAsNumber || null,
    weight_kg: fields.weight_kg.valueAsNumber || null,
    tissues_checked: fields.tissues_checked.checked,
    comment: fields.comment.value,
  };
}

// Enter in a field must not sign a report.
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input, select")) event.preventDefault();
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  element("sign").disabled = true;
  const answer = await request(location.href, { edits: edits(), after: setup.after })
    .then((response) => response.json())
    .catch(() => ({ problem: "The node did not answer. Your edits are still here: sign off again." }));
  if (answer.next) {
    sessionStorage.removeItem(draftKey);
    location.assign(answer.next);
  } else {
    complain(answer.problem);
    element("sign").disabled = false;
  }
});

for (const input of inputs) input[stateOf(input)] = draft?.typed[nameOf(input)] ?? input[stateOf(input)];
element("restored").hidden = !draft;
layers.redraw(steps);
showState();
showTool();
element("sign").disabled = false;
