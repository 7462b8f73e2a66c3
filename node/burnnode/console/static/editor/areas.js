// Areas as the node will state them (measure/shapes.py).

import { OUTSIDE } from "./steps.js";

const dot = (a, b) => a.reduce((sum, it, index) => sum + it * b[index], 0);
const determinant = ([[a, b, c], [d, e, f], [g, h, i]]) => a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g);

/** A scale from a pixel's size in millimetres. */
export const flatScale = (down, across) => ({ to_mm: [[across, 0, 0], [0, down, 0], [0, 0, 1]] });

/** A layer's area as a `whole` and `byValue`, in words: in cm² if the scale holds where it lies (`isReal`). */
export function measure(grid, scale, maxError) {
  const [a, b, c] = scale?.to_mm[2] ?? [0, 0, 1];
  const [parts, moments, signs] = [new Map(), [0, 0, 0], new Set()];
  grid.rows.forEach((_, row) => grid.eachRun(row, (start, end, value) => {
    if (value === OUTSIDE) return;
    // A homography stretches area by det / w^3, which has a closed integral along each run of pixels.
    const [from, to] = [a * (start - 0.5) + b * row + c, a * (end - 0.5) + b * row + c];
    const weight = ((end - start) * (from + to)) / (2 * (from * to) ** 2);
    const part = parts.get(value) ?? { pixels: 0, weight: 0 };
    parts.set(value, { pixels: part.pixels + end - start, weight: part.weight + weight });
    [(start + end - 1) / 2, row, 1].forEach((it, index) => (moments[index] += it * weight));
    signs.add(Math.sign(from)).add(Math.sign(to));
  }));
  const centroid = moments.map((it) => it / moments[2]);
  const variance = dot(centroid, scale?.covariance?.map((row) => dot(row, centroid)) ?? [0, 0, 0]);
  const error = (3 * Math.sqrt(variance)) / Math.abs(dot([a, b, c], centroid));
  const isReal = Boolean(scale) && signs.size < 2 && !(error > maxError);
  const inWords = ({ pixels, weight }) => {
    if (!isReal) return `${pixels.toLocaleString("en")} px`;
    return `${Math.abs((determinant(scale.to_mm) * weight) / 100).toLocaleString("en", { maximumSignificantDigits: 4 })} cm²`;
  };
  const whole = { pixels: [...parts.values()].reduce((sum, it) => sum + it.pixels, 0), weight: moments[2] };
  return { isReal, whole: inWords(whole), byValue: new Map([...parts].map(([value, part]) => [value, inWords(part)])) };
}
