// Zooming and moving a .stage within its viewport. All on a page share one view, so results stay comparable.

const MAX_ZOOM = 32;

const view = { zoom: 1, x: 0.5, y: 0.5 }; // x and y: the centre, as shares of the picture
const stages = new Set();
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const layOutAll = () => stages.forEach((stage) => stage.layOut());

export class Stage {
  #pointers = new Map();

  /** `takes(event)` says whether a press or a turn of the wheel is meant to move the picture. */
  constructor(viewport, aspect, takes) {
    Object.assign(this, { viewport, aspect, element: viewport.querySelector(".stage") });
    stages.add(this);
    new ResizeObserver(() => this.layOut()).observe(viewport);
    viewport.addEventListener("wheel", (event) => {
      if (!takes(event)) return;
      event.preventDefault();
      this.zoomAt(event, Math.exp(-clamp(event.deltaY, -50, 50) / 200));
    }, { passive: false });
    viewport.addEventListener("pointerdown", (event) => {
      viewport.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, { last: event, drags: takes(event) });
    });
    viewport.addEventListener("pointermove", (event) => this.#follow(event));
    for (const type of ["pointerup", "pointercancel"]) {
      viewport.addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
  }

  get isPinched() {
    return this.#pointers.size === 2 && [...this.#pointers.values()].every((it) => it.last.pointerType === "touch");
  }

  /** Where an event lies, as shares of the picture's width and height. */
  locate({ clientX, clientY }) {
    const box = this.element.getBoundingClientRect();
    return [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
  }

  zoomAt(place, factor) {
    const [x, y] = this.locate(place);
    const zoom = clamp(view.zoom * factor, 1, MAX_ZOOM);
    const kept = view.zoom / zoom;
    Object.assign(view, { zoom, x: x + (view.x - x) * kept, y: y + (view.y - y) * kept });
    layOutAll();
  }

  layOut() {
    if (!this.viewport.isConnected) return stages.delete(this);
    const { clientWidth, clientHeight } = this.viewport;
    const width = Math.min(clientWidth, clientHeight * this.aspect) * view.zoom;
    const height = width / this.aspect;
    const keepInSight = (centre, share) => clamp(centre, Math.min(share / 2, 0.5), Math.max(1 - share / 2, 0.5));
    view.x = keepInSight(view.x, clientWidth / width);
    view.y = keepInSight(view.y, clientHeight / height);
    const box = { width, height, left: clientWidth / 2 - view.x * width, top: clientHeight / 2 - view.y * height };
    for (const [name, pixels] of Object.entries(box)) this.element.style[name] = `${pixels}px`;
    this.viewport.classList.toggle("zoomed", view.zoom > 1);
    this.viewport.dispatchEvent(new Event("layout"));
  }

  #follow(event) {
    const pointer = this.#pointers.get(event.pointerId);
    if (!pointer) return;
    const { last } = pointer;
    pointer.last = event;
    if (this.isPinched) {
      const other = [...this.#pointers.values()].find((it) => it !== pointer).last;
      const gap = (to) => Math.hypot(to.clientX - other.clientX, to.clientY - other.clientY) || 1;
      const middle = { clientX: (last.clientX + other.clientX) / 2, clientY: (last.clientY + other.clientY) / 2 };
      this.zoomAt(middle, gap(event) / gap(last));
      this.#drag(last, event, 0.5);
    } else if (pointer.drags) {
      this.#drag(last, event, 1);
    }
  }

  #drag(from, to, share) {
    view.x -= (share * (to.clientX - from.clientX)) / this.element.clientWidth;
    view.y -= (share * (to.clientY - from.clientY)) / this.element.clientHeight;
    layOutAll();
  }
}

/** Makes the page's zoom buttons and overlay slider work, from a view of the whole picture. */
export function takeViewControls() {
  view.zoom = 1;
  for (const button of document.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => {
      view.zoom = clamp(view.zoom * button.dataset.zoom, 1, MAX_ZOOM);
      layOutAll();
    });
  }
  const opacity = document.getElementById("opacity");
  const applyOpacity = () => document.body.style.setProperty("--opacity", opacity.value);
  opacity.addEventListener("input", applyOpacity);
  applyOpacity();
}
