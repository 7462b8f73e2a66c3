// Which pixels a stroke or a lasso covers. results/coverage.py does the same arithmetic in the same order,
// so both get the same pixels. A coverage maps each row to the columns at which it begins and ends, in turn.

/** The first pixel whose centre lies at or past the coordinate. */
const firstPixel = (coordinate, limit) => Math.min(Math.max(Math.ceil(coordinate - 0.5), 0), limit);

class Outline {
  #crossings = new Map(); // by row: each column, with the change in the winding number there

  constructor({ rows, columns }) {
    Object.assign(this, { rows, columns });
  }

  addDisc([x, y], radius) {
    for (let row = firstPixel(y - radius, this.rows); row < firstPixel(y + radius, this.rows); row++) {
      const dy = row + 0.5 - y;
      const half = Math.sqrt(Math.max(0, radius * radius - dy * dy));
      this.#cross(row, x - half, 1);
      this.#cross(row, x + half, -1);
    }
  }

  addPolygon(corners) {
    corners.forEach(([ax, ay], index) => {
      const [bx, by] = corners[(index + 1) % corners.length];
      const end = firstPixel(Math.max(ay, by), this.rows);
      for (let row = firstPixel(Math.min(ay, by), this.rows); row < end; row++) {
        this.#cross(row, ax + ((row + 0.5 - ay) * (bx - ax)) / (by - ay), by < ay ? 1 : -1);
      }
    });
  }

  get coverage() {
    return new Map([...this.#crossings].map(([row, crossings]) => {
      const edges = [];
      let winding = 0;
      for (const [column, turn] of crossings.sort((a, b) => a[0] - b[0])) {
        if (winding === 0 || winding + turn === 0) edges.push(column);
        winding += turn;
      }
      return [row, edges];
    }));
  }

  #cross(row, x, turn) {
    if (!this.#crossings.has(row)) this.#crossings.set(row, []);
    this.#crossings.get(row).push([firstPixel(x, this.columns), turn]);
  }
}

export function ofLasso(points, size) {
  const outline = new Outline(size);
  outline.addPolygon(points);
  return outline.coverage;
}

export function ofStroke(points, radius, size) {
  const outline = new Outline(size);
  points.forEach(([bx, by], index) => {
    outline.addDisc([bx, by], radius);
    const [ax, ay] = points[index - 1] ?? [bx, by];
    const [dx, dy] = [bx - ax, by - ay];
    if (!dx && !dy) return;
    const reach = radius / Math.sqrt(dx * dx + dy * dy);
    const [x, y] = [dy * reach, -dx * reach];
    outline.addPolygon([[ax + x, ay + y], [bx + x, by + y], [bx - x, by - y], [ax - x, ay - y]]);
  });
  return outline.coverage;
}
