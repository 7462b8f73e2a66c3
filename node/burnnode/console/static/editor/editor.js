// The editor: puts its parts together. It can be loaded before it is on the page, where there is one at a time.

import { takeViewControls } from "../zoom.js";
import { Draft } from "./draft.js";
import { Figures } from "./figures.js";
import { History } from "./steps.js";
import { stageFor, Tools } from "./tools.js";
import { View } from "./view.js";

const element = (id) => document.getElementById(id);

let habits = {}; // the tool and the sliders, as the last editor on this page was left

export class Editor {
  /** `url` is that of the page which `workspace` and `form` are from. */
  constructor(url, workspace, form) {
    Object.assign(this, { url, workspace, form, fields: form.elements, setup: JSON.parse(form.dataset.setup) });
    this.draft = new Draft(form, this.setup);
    this.figures = new Figures(form, this.setup);
    this.photo = workspace.querySelector(".stage img");
    this.picture = this.photo.decode().catch(() => Promise.reject(new Error("Its picture could not be loaded.")));
    // One process decodes for the console, so the photo goes first.
    this.scale = this.picture.catch(() => {}).then(() => this.setup.layers.length && this.figures.findScale());
  }

  async load() {
    this.history = await History.load(this.setup);
  }

  /** Once it is loaded and on the page. `submit` is called when the form is valid and the reviewer signs off. */
  open(submit) {
    const { form, history } = this;
    this.#takeHabits();
    const stage = stageFor(this.setup);
    takeViewControls();
    this.view = new View(stage, this.setup, history.regions);
    this.tools = new Tools(stage, history, this.view, (step) => this.#take(step));
    stage.viewport.addEventListener("layout", () => this.#sharpen());
    for (const action of ["undo", "redo"]) {
      element(action).addEventListener("click", () => {
        if (this.tools.gesture) return;
        history[action]();
        this.#changed();
      });
    }
    element("rest").addEventListener("input", ({ target }) => {
      this.#take({ tool: "rest", zone: target.value });
      target.value = "";
    });
    for (const { input, button } of this.#suggestions) {
      button.addEventListener("click", () => {
        input.value = button.value;
        this.#changed();
      });
    }
    this.fields.millimetres.addEventListener("input", () => this.#setLength());
    element("remove-line").addEventListener("click", () => this.#take({ tool: "line", line: null }));
    element("cancel").addEventListener("click", () => this.draft.discard());
    form.addEventListener("input", () => this.#changed());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      submit();
    });
    element("restored").hidden = !this.draft.restore(history);
    this.#show();
    this.scale.then(() => form.isConnected && this.#show());
  }

  close() {
    const tool = this.workspace.querySelector("[name=tool]:checked").value;
    habits = { tool, size: element("size").value, opacity: element("opacity").value };
    this.workspace.remove();
    this.form.remove();
  }

  complain(words) {
    Object.assign(element("problem"), { textContent: words, hidden: !words });
  }

  /** As plain data, for `send`. A finding that was left alone is not among the edits, and so stays the analyzer's. */
  get signOff() {
    const { fields, history, setup } = this;
    const findings = [...this.form.querySelectorAll("[data-finding]:not([hidden] *)")].map((it) => [it.dataset.finding, it.value.trim()]);
    const edits = {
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
    return { url: this.url, body: { edits, after: setup.after }, draftKey: this.draft.key };
  }

  /** The analyzer's findings, each with the button that confirms it. */
  get #suggestions() {
    const buttons = [...this.form.querySelectorAll(".finding button")];
    return buttons.map((button) => ({ button, input: button.closest(".finding").querySelector("[data-finding]") }));
  }

  #takeHabits() {
    this.workspace.querySelector(`[name=tool][value="${habits.tool}"]`)?.click();
    for (const id of ["size", "opacity"]) element(id).value = habits[id] ?? element(id).value;
  }

  /** The picture comes at a screen's size, which is quick to show. Zooming in fetches the rest. */
  #sharpen() {
    const { photo } = this;
    const isCoarse = photo.naturalWidth && photo.naturalWidth < Math.min(photo.clientWidth * devicePixelRatio, this.setup.columns);
    if (isCoarse && photo.getAttribute("src") !== photo.dataset.full) photo.src = photo.dataset.full;
  }

  #show() {
    const { fields, history } = this;
    const { state } = history;
    const wound = fields.wound_label?.value ?? this.setup.wound;
    element("undo").disabled = !history.steps.length;
    element("redo").disabled = !history.undone.length;
    if ((fields.millimetres.valueAsNumber || null) !== (state.line?.millimetres ?? null)) {
      fields.millimetres.value = state.line?.millimetres ?? "";
    }
    for (const { input, button } of this.#suggestions) button.disabled = input.value === button.value;
    this.figures.show(state, wound);
    this.tools.showOptions();
    this.view.show({ ...state, wound });
  }

  #changed() {
    this.#show();
    this.draft.save(this.history);
  }

  #take(step) {
    const { maxSteps } = this.setup;
    if (this.history.steps.length >= maxSteps) {
      return this.complain(`A review holds up to ${maxSteps} steps. Undo some, and use a larger brush.`);
    }
    this.history.add(step);
    this.#changed();
    if (step.line && !("millimetres" in step.line)) this.fields.millimetres.focus();
  }

  /** A length belongs to the step that drew its line. Changing an earlier review's is a step of its own. */
  #setLength() {
    const { line } = this.history.state;
    const millimetres = this.fields.millimetres.valueAsNumber || null;
    if (line === this.setup.edits.line) this.#take({ tool: "line", line: { ...line, millimetres } });
    else line.millimetres = millimetres;
  }
}
