// The masks and clusters as the steps leave them. This is only a preview: the node replays the steps itself.

export const BURN = 2;
const TINTS = [[0, 0, 0, 110], [255, 214, 10, 70], [0, 0, 0, 0], [0, 0, 0, 0]]; // by tissue
const BORDER = [255, 255, 255, 130];

async function load(revision, name, query) {
  const image = new Image();
  image.src = `/revisions/${revision}/${name}?${new URLSearchParams(query)}`;
  await image.decode();
  return image;
}

function newCanvas({ width, height }, canvas = document.createElement("canvas")) {
  return Object.assign(canvas, { width, height }).getContext("2d");
}

const lineWidth = ({ width, height }) => Math.ceil(Math.max(width, height) / 700);

/** Four bytes as one element of a Uint32Array over pixels. */
const packed = (rgba) => new Uint32Array(Uint8Array.from(rgba).buffer)[0];

export class Layers {
  static async load(setup) {
    const frame = setup.frame ? { frame: setup.frame } : {};
    const stencils = setup.layers.map(({ label, outlined }) => outlined && load(setup.masksOf, "mask.png", { ...frame, label, filled: 1 }));
    const regions = setup.tissues.length && load(setup.regionsOf, "regions.png", frame);
    const [clusters, ...masks] = await Promise.all([regions, ...stencils]);
    return new Layers(setup, masks, clusters);
  }

  constructor(setup, stencils, regions) {
    this.setup = setup;
    const zoom = Math.min(1, setup.layerSide / Math.max(setup.columns, setup.rows));
    const size = { width: Math.ceil(setup.columns * zoom), height: Math.ceil(setup.rows * zoom) };
    this.masks = new Map(setup.layers.map(({ label, colour }, index) => {
      const pen = newCanvas(size);
      pen.scale(size.width / setup.columns, size.height / setup.rows);
      const ink = `rgb(${colour.join(" ")})`;
      Object.assign(pen, { fillStyle: ink, strokeStyle: ink, lineCap: "round", lineJoin: "round" });
      document.getElementById("layers").prepend(pen.canvas);
      const outline = newCanvas(size);
      document.getElementById("outlines").prepend(outline.canvas);
      return [label, { pen, outline, stencil: stencils[index] }];
    }));
    if (regions) {
      this.scratch = newCanvas(regions);
      this.scratch.drawImage(regions, 0, 0);
      this.numbers = this.scratch.getImageData(0, 0, regions.width, regions.height).data.filter((_, at) => at % 4 === 0);
      this.clusters = newCanvas(regions, document.getElementById("clusters"));
    }
  }

  regionAt([x, y]) {
    const { width, height } = this.scratch.canvas;
    return x >= 0 && x < 1 && y >= 0 && y < 1 ? this.numbers[Math.floor(y * height) * width + Math.floor(x * width)] : null;
  }

  redraw(steps) {
    this.#outlineSoon();
    const { columns, rows } = this.setup;
    for (const { pen, stencil } of this.masks.values()) {
      pen.clearRect(0, 0, columns, rows);
      if (stencil) this.#stamp(pen, stencil, "source-over");
    }
    steps.forEach((step) => this.draw(step));
    this.drawClusters(steps);
  }

  draw(step) {
    this.#outlineSoon();
    if (step.tool === "cluster") {
      this.#fill(this.scratch, (at) => (this.numbers[at] === step.region ? 0xffffffff : 0));
      this.#stamp(this.masks.get(this.setup.wound).pen, this.scratch.canvas, step.tissue === BURN ? "source-over" : "destination-out");
      return;
    }
    const { pen } = this.masks.get(step.label);
    pen.globalCompositeOperation = step.tool === "brush" ? "source-over" : "destination-out";
    pen.lineWidth = 2 * step.radius;
    pen.beginPath();
    pen.arc(...step.points[0], step.radius, 0, 2 * Math.PI);
    pen.fill();
    pen.beginPath();
    step.points.forEach((point) => pen.lineTo(...point));
    pen.stroke();
  }

  drawClusters(steps) {
    if (!this.clusters) return;
    const tissues = [...this.setup.tissues];
    for (const step of steps) if (step.tool === "cluster") tissues[step.region] = step.tissue;
    const tints = tissues.map((tissue) => packed(TINTS[tissue]));
    const border = packed(BORDER);
    const { numbers } = this;
    const { width } = this.clusters.canvas;
    const reach = lineWidth(this.clusters.canvas);
    const differs = (at, step) => (numbers[at + step * reach] ?? numbers[at]) !== numbers[at];
    this.#fill(this.clusters, (at) => (differs(at, 1) || differs(at, width) ? border : tints[numbers[at]]));
  }

  /** An outline is what a mask covers when it is nudged each way, less the mask. */
  #outlineSoon() {
    cancelAnimationFrame(this.pending);
    this.pending = requestAnimationFrame(() => this.masks.forEach(({ pen: { canvas }, outline }) => {
      const reach = lineWidth(canvas);
      outline.reset();
      for (const [x, y] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) outline.drawImage(canvas, x * reach, y * reach);
      outline.globalCompositeOperation = "destination-out";
      outline.drawImage(canvas, 0, 0);
    }));
  }

  #stamp(pen, shape, operation) {
    const whole = [0, 0, this.setup.columns, this.setup.rows];
    pen.globalCompositeOperation = operation;
    pen.drawImage(shape, ...whole);
    pen.globalCompositeOperation = "source-atop"; // gives the shape the label's colour
    pen.fillRect(...whole);
  }

  #fill(pen, colourAt) {
    const picture = pen.createImageData(pen.canvas.width, pen.canvas.height);
    const pixels = new Uint32Array(picture.data.buffer);
    for (let at = 0; at < pixels.length; at++) pixels[at] = colourAt(at);
    pen.putImageData(picture, 0, 0);
  }
}
