// A canvas over the viewport, on which the visible part of a grid is drawn at the screen's own resolution.

const MAX_PIXELS = 1_500_000;
const HATCH_PITCH = 20; // in the page's pixels

/** Four bytes as one element of a Uint32Array over pixels. 0 draws nothing. */
export const ink = ([red, green, blue], alpha = 255) => new Uint32Array(Uint8Array.of(red, green, blue, alpha).buffer)[0];

export class Sheet {
  #drawn = [];

  constructor(canvas, stage) {
    Object.assign(this, { canvas, stage });
  }

  /** Calls `draw` on a clear sheet, unless the view and all `inputs` are what they were the last time. */
  update(inputs, draw) {
    const [view, photo] = [this.canvas.getBoundingClientRect(), this.stage.element.getBoundingClientRect()];
    const now = [...inputs, view.width, view.height, photo.x - view.x, photo.y - view.y, photo.width];
    if (!view.width || !view.height || now.every((it, index) => it === this.#drawn[index])) return;
    this.#drawn = now;
    const ratio = Math.min(devicePixelRatio, Math.sqrt(MAX_PIXELS / (view.width * view.height)));
    const [width, height] = [Math.ceil(view.width * ratio), Math.ceil(view.height * ratio)];
    if (this.picture?.width !== width || this.picture.height !== height) {
      this.picture = new ImageData(width, height);
      this.pixels = new Uint32Array(this.picture.data.buffer);
      Object.assign(this.canvas, { width, height });
    }
    const [across, down] = [width / view.width, height / view.height];
    this.photo = new DOMRect((photo.x - view.x) * across, (photo.y - view.y) * down, photo.width * across, photo.height * down);
    Object.assign(this, { ratio, width, height });
    this.pixels.fill(0);
    draw(this);
    this.canvas.getContext("2d").putImageData(this.picture, 0, 0);
  }

  /** Gives each screen pixel the ink of the value at its centre. */
  fill(grid, inks) {
    this.#eachSpan(grid, inks, (y, from, to, value) => this.pixels.fill(inks[value], y * this.width + from, y * this.width + to));
  }

  /** `directions` has for each value its lines a * x + b * y = constant, as [a, b]. `rim` widens them on each side. */
  hatch(grid, inks, directions, rim = 0) {
    const [pitch, thickness] = [Math.round(HATCH_PITCH * this.ratio), Math.ceil(1.5 * this.ratio) + 2 * rim];
    this.#eachSpan(grid, inks, (y, from, to, value) => {
      const [a, b] = directions[value];
      const offset = b * y + rim + pitch * this.height;
      for (let x = from; x < to; x++) if ((a * x + offset) % pitch < thickness) this.pixels[y * this.width + x] = inks[value];
    });
  }

  /**
   * Draws every edge between two values, `thickness` page pixels wide on each side, in `inkOf(value, neighbour)`.
   * No row is skipped, so a stroke shows however thin it is.
   */
  trace(grid, thickness, inkOf) {
    const { photo } = this;
    const [across, down] = [photo.width / grid.columns, photo.height / grid.rows.length];
    const reach = Math.max(1, Math.round(thickness * this.ratio));
    const xOf = (column) => Math.round(photo.x + column * across);
    const last = Math.min(grid.rows.length, Math.ceil((this.height - photo.y) / down));
    for (let row = Math.max(0, Math.floor(-photo.y / down)); row <= last; row++) {
      const [top, bottom] = [Math.round(photo.y + row * down), Math.round(photo.y + (row + 1) * down)];
      grid.eachChange(row, (start, end, above, below) => {
        this.#box(xOf(start), top - reach, xOf(end), top, inkOf(above, below));
        this.#box(xOf(start), top, xOf(end), top + reach, inkOf(below, above));
      });
      if (row === grid.rows.length) break;
      let left = 0;
      const edge = (column, right) => {
        if (left === right) return;
        this.#box(xOf(column) - reach, top, xOf(column), bottom, inkOf(left, right));
        this.#box(xOf(column), top, xOf(column) + reach, bottom, inkOf(right, left));
        left = right;
      };
      grid.eachRun(row, (start, end, value) => edge(start, value));
      edge(grid.columns, 0);
    }
  }

  #box(left, top, right, bottom, colour) {
    if (!colour) return;
    const [from, to] = [Math.max(left, 0), Math.min(Math.max(right, left + 1), this.width)];
    const end = Math.min(Math.max(bottom, top + 1), this.height);
    for (let y = Math.max(top, 0); y < end; y++) for (let x = from; x < to; x++) this.pixels[y * this.width + x] = colour;
  }

  #eachSpan(grid, inks, visit) {
    const { photo, width } = this;
    const xOf = (column) => Math.min(Math.max(Math.ceil(photo.x + (column * photo.width) / grid.columns - 0.5), 0), width);
    for (let y = 0; y < this.height; y++) {
      const row = Math.floor(((y + 0.5 - photo.y) * grid.rows.length) / photo.height);
      if (grid.rows[row]) grid.eachRun(row, (start, end, value) => inks[value] && visit(y, xOf(start), xOf(end), value));
    }
  }
}
