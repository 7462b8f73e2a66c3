// What the form says will be signed: the areas, their scale, the depth, and the height and weight.

import { flatScale, measure } from "./areas.js";
import { fetchPart, NO_ZONE } from "./steps.js";

const element = (id) => document.getElementById(id);

export class Figures {
  #own; // the photo's own scale, once the node has looked for one

  constructor(form, setup) {
    Object.assign(this, { form, setup, fields: form.elements });
  }

  async findScale() {
    const answer = fetchPart(this.setup.masksOf, "scale", this.setup).then((response) => response.json());
    this.#own = await answer.catch(() => ({ isUnknown: true }));
  }

  show({ layers, line }, wound) {
    const { scale, words } = this.#scaleInUse(line);
    const areas = new Map([...layers].map(([label, grid]) => [label, measure(grid, scale, this.setup.maxAreaError)]));
    const parts = areas.get(this.setup.wound)?.byValue ?? new Map();
    const isZoned = wound === "Burn" && [...parts.keys()].some((value) => value !== NO_ZONE);
    for (const row of this.form.querySelectorAll("[data-layer]")) {
      row.querySelector("dd").textContent = areas.get(row.dataset.layer).whole;
      if (row.dataset.layer === this.setup.wound) row.querySelector("dt").textContent = `${wound} area`;
    }
    for (const row of this.form.querySelectorAll("[data-zone]")) {
      const area = parts.get(Number(row.dataset.zone));
      row.hidden = !isZoned || !area;
      row.querySelector("dd").textContent = area ?? "";
    }
    element("empty")?.toggleAttribute("hidden", parts.size > 0);
    element("rest").hidden = !isZoned || !parts.has(NO_ZONE);
    for (const part of document.querySelectorAll("[data-burn-only]")) part.hidden = wound !== "Burn" || (isZoned && "oneDepth" in part.dataset);

    const isOutOfReach = scale && [...areas.values()].some(({ isReal }) => !isReal);
    element("scale").textContent = words + (isOutOfReach ? " It is too small or too blurred for an outline so far from it." : "");
    element("with-line").hidden = this.fields.millimetres.disabled = !line;
    element("spacing").hidden = !this.setup.spacing || Boolean(line) || !this.#own || Boolean(this.#own.to_mm);
    for (const note of this.form.querySelectorAll("[data-source-of]")) note.textContent = sourceOf(this.fields[note.dataset.sourceOf]);
  }

  #scaleInUse(line) {
    if (!this.#own) return { words: "Looking for a scale…" };
    if (this.#own.isUnknown) return { words: "The photo's scale could not be loaded. Reload the page to see cm²." };
    if (line) {
      const { aspect } = this.#own;
      const down = line.millimetres / Math.hypot((line.end[0] - line.start[0]) * aspect, line.end[1] - line.start[1]);
      if (!down) return { words: "For cm², type the line's length." };
      return { scale: flatScale(down, down * aspect), words: "Scale: the drawn line, not corrected for tilt." };
    }
    if (this.fields.spacing.checked) return { scale: flatScale(...this.setup.spacing), words: "Scale: the confirmed pixel spacing." };
    if (this.#own.to_mm) return { scale: this.#own, words: `Scale: ${this.#own.source}.` };
    return { words: `No scale${this.#own.problem ? `: ${this.#own.problem}` : ""}. For cm², draw a scale line.` };
  }
}

/** A field's placeholder is the image's own value, which counts while the field is empty. */
function sourceOf({ value, defaultValue, placeholder, dataset }) {
  if (!value) return placeholder ? "From the image" : "Not known";
  return value === defaultValue ? dataset.source : "Typed here";
}
