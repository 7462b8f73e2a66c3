// A draft outlives a reload, a sign-in that has run out, and a colleague's sign-off. It holds only what
// this reviewer changed, so that it can lie on top of the colleague's version.

const stateOf = (input) => (input.type === "checkbox" ? "checked" : "value");
const nameOf = (input) => input.dataset.finding ?? input.name;

export class Draft {
  constructor(form, setup) {
    this.setup = setup;
    this.key = [setup.draftKey, form.dataset.reviewer].join(" ");
    const inputs = [...form.querySelectorAll(":is(input, select, textarea):not([data-step])")];
    this.untouched = new Map(inputs.map((input) => [input, input[stateOf(input)]]));
  }

  /** Whether there was one. */
  restore(history) {
    const draft = JSON.parse(sessionStorage.getItem(this.key));
    if (!draft) return false;
    for (const input of this.untouched.keys()) input[stateOf(input)] = draft.typed[nameOf(input)] ?? input[stateOf(input)];
    for (const step of draft.steps.flatMap((it) => this.#fitted(it, draft))) history.add(step);
    return true;
  }

  save({ steps }) {
    const touched = [...this.untouched].filter(([input, was]) => input[stateOf(input)] !== was);
    const typed = Object.fromEntries(touched.map(([input]) => [nameOf(input), input[stateOf(input)]]));
    sessionStorage.setItem(this.key, JSON.stringify({ steps, typed, wound: this.setup.wound, regions: this.setup.regions }));
  }

  discard() {
    sessionStorage.removeItem(this.key);
  }

  /** A step for the result as it is now, or none if what it changed is gone. */
  #fitted(step, draft) {
    const { setup } = this;
    if (step.zone && !setup.zones.length) return [];
    if (step.tool === "cluster") return String(draft.regions) === String(setup.regions) ? [step] : [];
    if (!step.label) return [step];
    const label = step.label === draft.wound ? setup.wound : step.label;
    return setup.layers.some((layer) => layer.label === label) ? [{ ...step, label }] : [];
  }
}
