// The chart's editor. The form's fields are its only state; the node works every figure out again on signing.

import { groups, outline, shade } from "./figure.js";

const element = (id) => document.getElementById(id);
const form = element("chart");
const fields = form.elements;
const setup = JSON.parse(form.dataset.setup);
const regions = Object.keys(groups);
const colours = Object.fromEntries([...form.querySelectorAll("[data-colour]")].map((it) => [it.value, it.dataset.colour]));
const depths = Object.keys(colours);
const history = [];

const input = (key, depth) => fields[`${key}.${depth}`];
const burnt = (key, depth) => input(key, depth).valueAsNumber || 0;
const sum = (values) => Number(values.reduce((a, b) => a + b, 0).toFixed(9));
const filled = (key) => sum(depths.map((depth) => burnt(key, depth)));
const nameOf = (key) => groups[key].getAttribute("aria-label");
const figure = (value) => String(Math.round(Number((value * 100).toFixed(6))) / 100);

function age() {
  if (setup.born) {
    const day = fields.injured_on.value;
    const years = parseInt(day) - parseInt(setup.born) - (day.slice(-5) < setup.born.slice(-5));
    fields.age.value = years >= 0 && years <= setup.maxAge ? years : "";
  }
  const years = fields.age.valueAsNumber;
  return Number.isInteger(years) && years >= 0 && years <= setup.maxAge ? years : null;
}

function show() {
  const years = age();
  const column = years === null ? null : setup.columnStarts.findLastIndex((start) => start <= years);
  const ofBody = (key, depth) => (setup.percents[key][column] * burnt(key, depth)) / 100;
  const ofDepth = (depth) => sum(regions.map((key) => ofBody(key, depth)));
  const selected = element("region").value;
  const wrong = regions.filter((key) => filled(key) > 100 || depths.some((depth) => burnt(key, depth) < 0));
  const hasTotal = years !== null && !wrong.length;

  for (const set of form.querySelectorAll(".depths")) {
    const key = set.dataset.region;
    set.hidden = key !== selected;
    set.querySelectorAll("output").forEach((output, index) => {
      const field = input(key, depths[index]);
      output.value = years !== null && field.value ? `${figure(ofBody(key, depths[index]))}%` : "";
      field.setCustomValidity(filled(key) > 100 && field.value ? "A region cannot exceed 100%." : "");
    });
  }
  element("excess").hidden = !wrong.length;
  element("excess").textContent = wrong.map((key) => `${nameOf(key)} is at ${filled(key)}%. A region is from 0 to 100% burnt.`).join(" ");
  const photos = [...element("region-photos").children];
  for (const photo of photos) photo.hidden = !photo.dataset.regions.split(" ").includes(selected);
  element("without-photos").hidden = !(element("with-photos").hidden = photos.every((it) => it.hidden));

  const tbsa = sum(depths.filter((depth) => depth !== "superficial").map(ofDepth));
  for (const cell of form.querySelectorAll("[data-depth]")) cell.textContent = hasTotal ? `${figure(ofDepth(cell.dataset.depth))}%` : "–";
  const missing = wrong.length ? `check ${nameOf(wrong[0]).toLowerCase()}` : `give the ${setup.born ? "date of injury" : "age"}`;
  element("total").value = hasTotal ? `${figure(tbsa)}% TBSA, unsigned` : `No total: ${missing}`;
  element("last-shaded").textContent = `${nameOf(selected)}: ${filled(selected)}% of this region`;
  element("column").textContent = years === null ? "" : `Age: ${setup.columns[column]}`;
  const inhalation = fields.inhalation.value;
  element("against-grade").hidden = !inhalation || inhalation !== element("against-grade").dataset.answer;
  element("baux").textContent = hasTotal && inhalation && years >= setup.adultYears
    ? `Revised Baux score: ${figure(years + tbsa + (inhalation === "yes") * setup.bauxInhalation)}`
    : "An adult has a revised Baux score once this is stated.";
  element("undo").disabled = !history.length;

  const bands = regions.map((key) => [key, depths.map((depth) => [colours[depth], burnt(key, depth)])]);
  shade(setup.columnStarts[column] ?? setup.adultYears, Object.fromEntries(bands)).then(() => outline(element("region").value));
}

// A depth that does not fit takes the place of others: first of the unknown, then of the shallowest.
function tap(key) {
  const tool = fields.tool.value;
  element("region").value = key;
  if (tool !== "select") {
    history.push([key, depths.map((depth) => input(key, depth).value)]);
    if (tool !== "erase") input(key, tool).value = fields.amount.value;
    for (const depth of ["unknown", ...depths].filter((it) => it !== tool)) {
      const left = tool === "erase" ? 0 : sum([burnt(key, depth), -Math.max(0, filled(key) - 100)]);
      input(key, depth).value = left > 0 ? left : "";
    }
    keep();
  }
  show();
}

// A draft outlives a reload, a sign-in and a visit to the bronchoscopy, but no signature.
const typed = () => [...fields].filter((it) => it.name && it.type !== "hidden");
const isChoice = (field) => ["radio", "checkbox"].includes(field.type);
const idOf = (field) => (isChoice(field) ? `${field.name} ${field.dataset.image ?? field.value}` : field.name);
const stateOf = (field) => (isChoice(field) ? "checked" : "value");

function keep() {
  const values = Object.fromEntries(typed().map((it) => [idOf(it), it[stateOf(it)]]));
  sessionStorage.setItem(setup.draftKey, JSON.stringify({ after: setup.signedSoFar, values }));
}

const draft = JSON.parse(sessionStorage.getItem(setup.draftKey));
if (setup.isRefused) keep();
else if (draft?.after === setup.signedSoFar) {
  for (const field of typed()) field[stateOf(field)] = draft.values[idOf(field)] ?? field[stateOf(field)];
  element("restored").hidden = false;
}

element("discard").addEventListener("click", () => {
  sessionStorage.removeItem(setup.draftKey);
  location.reload();
});
for (const [key, group] of Object.entries(groups)) {
  group.addEventListener("click", () => tap(key));
  group.addEventListener("keydown", (event) => {
    if (!["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    tap(key);
  });
}
element("undo").addEventListener("click", () => {
  const [key, values] = history.pop();
  depths.forEach((depth, index) => (input(key, depth).value = values[index]));
  element("region").value = key;
  keep();
  show();
});
form.addEventListener("input", ({ target }) => {
  // A new height or weight is not of the day on which the old one was taken.
  if (["height", "weight"].includes(target.name)) fields[`${target.name}_on`].value = target.value && form.dataset.today;
  if (target.name) keep();
  show();
});
// Enter in a field must not sign.
form.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input, select") && event.preventDefault());
// The browser cannot point at a field that is hidden.
element("sign").addEventListener("click", () => {
  const set = form.querySelector(".depths :invalid")?.closest(".depths");
  if (set) element("region").value = set.dataset.region;
  show();
});
element("region").value = regions.find(filled) ?? regions[0];
show();
