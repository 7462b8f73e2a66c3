// The chart's two figures: their shapes for an age, their shading, and the selected region.

import { request } from "./request.js";

const SVG = "http://www.w3.org/2000/svg";

export const groups = Object.fromEntries([...document.querySelectorAll(".region")].map((it) => [it.dataset.region, it]));
const shapesByAge = new Map();
let turn = 0;

// `burnt` has, by region, [colour, percent] for each depth. A band covers that percent of the region's area.
export async function shade(age, burnt) {
  const mine = ++turn;
  if (!shapesByAge.has(age)) shapesByAge.set(age, request(`/figures/${age}`).then((it) => (it.ok ? it.json() : null), () => null));
  const shapes = await shapesByAge.get(age);
  document.getElementById("offline").hidden = Boolean(shapes);
  if (!shapes) shapesByAge.delete(age);
  if (!shapes || mine !== turn) return;
  for (const [key, { points, levels }] of Object.entries(shapes)) {
    groups[key].querySelector("polygon").setAttribute("points", points.join(" "));
    let filled = 0;
    const bands = burnt[key].filter(([, percent]) => percent > 0).map(([fill, percent]) => {
      const y = level(levels, filled);
      const band = document.createElementNS(SVG, "rect");
      const attributes = { y, height: level(levels, (filled += percent)) - y, width: "100%", fill };
      for (const [name, value] of Object.entries(attributes)) band.setAttribute(name, value);
      return band;
    });
    groups[key].querySelector("g").replaceChildren(...bands);
  }
}

export function outline(key) {
  for (const mark of document.querySelectorAll(".selection")) {
    mark.setAttribute("points", mark.parentNode === groups[key].parentNode ? groups[key].querySelector("polygon").getAttribute("points") : "");
  }
}

function level(levels, percent) {
  const below = Math.min(99, Math.floor(percent));
  return levels[below] + (levels[below + 1] - levels[below]) * Math.min(1, percent - below);
}
