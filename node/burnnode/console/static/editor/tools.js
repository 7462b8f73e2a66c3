// Turns a mouse, a pen or a finger on the photo into steps.

import { Stage } from "../zoom.js";
import { isTyping, keys } from "./keys.js";
import { BACKGROUND, BURN, OUTSIDE, SKIN } from "./steps.js";

const MIN_LINE_PIXELS = 10;
const MIN_RADIUS = 0.75; // a smaller dab could miss every pixel's centre
const TAP_SLACK = 12; // in the page's pixels

const element = (id) => document.getElementById(id);
const chosen = (name) => document.querySelector(`[name=${name}]:checked`)?.value;
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** A press that comes while typing only leaves the field: a key that was meant for the tools may have gone into it. */
function movesPicture(event) {
  const tool = chosen("tool");
  return event.type === "wheel" || event.button === 1 || keys.spaceHeld || tool === "pan" || (isTyping() && tool !== "line");
}

export const stageFor = ({ columns, rows }) => new Stage(element("viewport"), columns / rows, movesPicture);

export class Tools {
  gesture = null; // what one pointer is doing: its id, and how it moves and ends

  /** A finished step is given to `take`. */
  constructor(stage, history, view, take) {
    Object.assign(this, { stage, history, view, take, setup: history.setup });
    const { viewport } = stage;
    viewport.addEventListener("pointerdown", (event) => this.#press(event));
    viewport.addEventListener("pointermove", (event) => this.#move(event));
    viewport.addEventListener("pointerup", (event) => this.#release(event));
    viewport.addEventListener("pointercancel", (event) => this.gesture?.id === event.pointerId && this.abandon());
    viewport.addEventListener("pointerleave", () => {
      viewport.querySelector("#cursor").setAttribute("r", 0);
      view.show({ pointedAt: undefined });
    });
    document.querySelector(".workspace").addEventListener("change", () => this.showOptions());
    document.querySelector(".workspace").addEventListener("pointerup", () => isTyping() && !this.gesture && document.activeElement.blur(), true);
  }

  /** Shows what the tool can do, and falls back to the first of that if the choice is not among it. */
  showOptions() {
    const tool = (this.stage.viewport.dataset.tool = chosen("tool"));
    for (const part of document.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.split(" ").includes(tool);
    const offered = [...document.querySelectorAll("[name=effect]")].filter((input) => !input.closest("[hidden]"));
    if (offered.length && !offered.some((input) => input.checked)) offered[0].checked = true;
    const checksTissues = document.querySelector("[name=tissues_checked]").checked;
    this.view.show({ showsTissues: checksTissues || ["skin", "background"].includes(chosen("effect")) });
  }

  abandon() {
    this.gesture = null;
    element("lasso").setAttribute("points", "");
    this.view.show(this.history.state);
  }

  #press(event) {
    if (this.gesture && this.stage.isPinched) return this.abandon();
    // A palm may come down before the pen does.
    if (this.gesture && event.pointerType === "pen") this.abandon();
    if (this.gesture || !event.isPrimary || event.button !== 0 || movesPicture(event)) return;
    const start = { brush: this.#stroke, eraser: this.#stroke, lasso: this.#lasso, cluster: this.#click, line: this.#line };
    this.gesture = { id: event.pointerId, ...start[chosen("tool")].call(this, this.#pointOf(event)) };
  }

  #move(event) {
    const [tool, point] = [chosen("tool"), this.#pointOf(event)];
    const r = ["brush", "eraser"].includes(tool) && !movesPicture(event) ? this.#radius : 0;
    for (const [name, value] of Object.entries({ cx: point[0], cy: point[1], r })) element("cursor").setAttribute(name, value);
    if (tool === "cluster") this.view.show({ pointedAt: this.history.regions.at(point) });
    if (this.gesture?.id === event.pointerId) this.gesture.move?.(point);
  }

  #release(event) {
    if (this.gesture?.id !== event.pointerId) return;
    const step = this.gesture.end(this.#pointOf(event));
    this.abandon();
    if (step) this.take(step);
  }

  #pointOf(event) {
    const [x, y] = this.stage.locate(event);
    return [Math.round(x * this.setup.columns * 10) / 10, Math.round(y * this.setup.rows * 10) / 10];
  }

  /** One of the page's pixels, in the photo's. */
  get #pagePixel() {
    return this.setup.columns / this.stage.element.clientWidth;
  }

  /** The brush keeps its size on the screen, so zooming in makes it finer. */
  get #radius() {
    return Math.min(Math.max((element("size").value / 2) * this.#pagePixel, MIN_RADIUS), this.setup.maxRadius);
  }

  /** The layer to draw on, with the zone if one is chosen. */
  get #target() {
    const zone = chosen("tool") !== "eraser" && document.querySelector("[name=effect]:checked").dataset.depth;
    return zone ? { label: this.setup.wound, zone } : { label: element("label").value };
  }

  #stroke(start) {
    const step = { tool: chosen("tool"), ...this.#target, radius: this.#radius, points: [start] };
    let state = this.history.after(this.history.state, step);
    this.view.show(state);
    const extend = (point, least) => {
      const last = step.points.at(-1);
      if (distance(last, point) <= least) return;
      step.points.push(point);
      this.view.show((state = this.history.after(state, { ...step, points: [last, point] })));
    };
    return {
      move: (point) => extend(point, step.radius / 5),
      end(point) {
        extend(point, 0);
        return step;
      },
    };
  }

  #lasso(start) {
    const step = { tool: "lasso", ...this.#target, removes: chosen("effect") === "remove", points: [start] };
    const move = (point) => {
      if (distance(step.points.at(-1), point) < 2 * this.#pagePixel || step.points.length === this.setup.maxLassoPoints) return;
      step.points.push(point);
      element("lasso").setAttribute("points", step.points.join(" "));
    };
    return { move, end: () => step.points.length > 2 && step };
  }

  /** What was clicked goes in if it was out, and out if it was in. A depth is given to the part that is in. */
  #click(start) {
    const region = this.history.regions.at(start);
    const isInside = this.history.state.layers.get(this.setup.wound).at(start) !== OUTSIDE;
    const { zone } = this.#target;
    const removed = this.setup.tissues[region] === BACKGROUND ? BACKGROUND : SKIN;
    const tissue = { add: isInside ? removed : BURN, skin: SKIN, background: BACKGROUND }[chosen("effect")];
    const step = { tool: "cluster", region, zone, tissue: zone && zone !== "unknown" && !isInside ? BURN : tissue };
    return { end: (point) => region !== undefined && distance(start, point) < TAP_SLACK * this.#pagePixel && step };
  }

  #line(start) {
    return {
      move: (end) => this.view.show({ line: { start, end } }),
      end: (end) => distance(start, end) >= MIN_LINE_PIXELS && { tool: "line", line: { start, end } },
    };
  }
}
