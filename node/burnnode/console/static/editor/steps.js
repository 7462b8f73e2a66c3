// The reviewer's steps, and the state after each. The node replays them by the same rules (results/painting.py).

import { request } from "../request.js";
import { ofLasso, ofStroke } from "./coverage.js";
import { Grid } from "./grid.js";

export const [OUTSIDE, NO_ZONE] = [0, 1]; // a layer's values; the rest are zones
export const [BACKGROUND, SKIN, BURN] = [0, 1, 2]; // tissues

export function fetchPart(revision, part, { frame }, query = {}) {
  const url = `/revisions/${revision}/${part}?${new URLSearchParams(frame ? { ...query, frame } : query)}`;
  return request(url).then((response) => (response.ok ? response : Promise.reject(new Error(`The node answered ${response.status} for ${url}.`))));
}

/** Whether what a step covers ends up inside the outline; undefined if it leaves the outline as it is. */
function putsInside({ tool, tissue, zone, removes }) {
  if (tool === "cluster") return tissue === undefined ? undefined : tissue === BURN;
  return zone ? undefined : tool !== "eraser" && !removes;
}

export class History {
  steps = [];
  undone = [];
  #states;

  static async load(setup) {
    const grid = async (revision, part, query) => Grid.parse(await (await fetchPart(revision, part, setup, query)).arrayBuffer(), setup.columns);
    const [regions, ...grids] = await Promise.all([
      setup.tissues.length ? grid(setup.regionsOf, `regions/${setup.masksOf}`) : null,
      ...setup.layers.map(({ label, outlined }) => (outlined ? grid(setup.masksOf, "layer", { label }) : Grid.empty(setup))),
    ]);
    return new History(setup, new Map(setup.layers.map(({ label }, index) => [label, grids[index]])), regions);
  }

  constructor(setup, layers, regions) {
    Object.assign(this, { setup, regions });
    this.#states = [{ layers, tissues: setup.tissues, line: setup.edits.line }];
  }

  /** The `layers` by label, the regions' `tissues`, and the scale `line`. */
  get state() {
    return this.#states.at(-1);
  }

  add(step) {
    this.undone = [];
    this.#take(step);
  }

  undo() {
    this.undone.push(this.steps.pop());
    this.#states.pop();
  }

  redo() {
    this.#take(this.undone.pop());
  }

  after(state, step) {
    if (step.tool === "line") return { ...state, line: step.line };
    const label = step.label ?? this.setup.wound;
    const grid = state.layers.get(label);
    return {
      ...state,
      layers: new Map(state.layers).set(label, grid.changed(this.#coverage(step, grid), this.#effect(step))),
      tissues: step.tissue === undefined ? state.tissues : state.tissues.with(step.region, step.tissue),
    };
  }

  #take(step) {
    this.#states.push(this.after(this.state, step));
    this.steps.push(step);
  }

  #coverage({ tool, points, radius, region }, grid) {
    if (tool === "cluster") return this.regions.coverageOf(region);
    if (tool === "rest") return grid.coverageOf(NO_ZONE);
    return tool === "lasso" ? ofLasso(points, this.setup) : ofStroke(points, radius, this.setup);
  }

  #effect(step) {
    const { zones } = this.setup;
    const inside = putsInside(step);
    const zone = step.zone && (zones.find(({ depth }) => depth === step.zone)?.value ?? NO_ZONE);
    return [OUTSIDE, NO_ZONE, ...zones.map(({ value }) => value)].map((value) => {
      return (inside ?? value !== OUTSIDE) ? zone || value || NO_ZONE : OUTSIDE;
    });
  }
}
