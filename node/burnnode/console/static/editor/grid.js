// A small number for each of the photo's pixels, kept as runs. A grid never changes, and shares the rows that
// it has in common with another, so even a large photo's steps are quick and can all be kept for undoing.

export class Grid {
  /** Each of `rows` has its runs' first columns and values, in turn. */
  constructor(rows, columns) {
    Object.assign(this, { rows, columns });
  }

  static empty({ rows, columns }) {
    return new Grid(Array(rows).fill([0, 0]), columns);
  }

  /** From what `previews.as_runs` writes. */
  static parse(buffer, columns) {
    const [numbers, rows] = [new Uint16Array(buffer), []];
    for (let at = 0; at < numbers.length; at += 1 + 2 * numbers[at]) {
      rows.push(numbers[at] ? numbers.subarray(at + 1, at + 1 + 2 * numbers[at]) : rows.at(-1));
    }
    return new Grid(rows, columns);
  }

  /** Undefined off the photo. */
  at([x, y]) {
    if (x >= this.columns) return undefined;
    const runs = this.rows[Math.floor(y)] ?? [];
    return runs[runs.findLastIndex((start, at) => at % 2 === 0 && start <= x) + 1 || -1];
  }

  /** Calls `visit(start, end, value)` for each run of a row. */
  eachRun(row, visit) {
    const runs = this.rows[row];
    for (let at = 0; at < runs.length; at += 2) visit(runs[at], at + 2 < runs.length ? runs[at + 2] : this.columns, runs[at + 1]);
  }

  /** Calls `visit(start, end, above, below)` where a row differs from the one above. Off the photo, all is 0. */
  eachChange(row, visit) {
    const [upper, lower] = [this.rows[row - 1] ?? [0, 0], this.rows[row] ?? [0, 0]];
    if (upper === lower) return;
    for (let start = 0, a = 0, b = 0; start < this.columns; ) {
      const [endA, endB] = [upper[a + 2] ?? this.columns, lower[b + 2] ?? this.columns];
      const end = Math.min(endA, endB);
      if (upper[a + 1] !== lower[b + 1]) visit(start, end, upper[a + 1], lower[b + 1]);
      if (endA === end) a += 2;
      if (endB === end) b += 2;
      start = end;
    }
  }

  coverageOf(wanted) {
    const coverage = new Map();
    for (let row = 0, edges; row < this.rows.length; row++) {
      if (this.rows[row] !== this.rows[row - 1]) {
        edges = [];
        this.eachRun(row, (start, end, value) => value === wanted && edges.push(start, end));
      }
      if (edges.length) coverage.set(row, edges);
    }
    return coverage;
  }

  /** A copy in which each covered value has become `becomes[value]`. */
  changed(coverage, becomes) {
    const rows = [...this.rows];
    for (const [row, edges] of coverage) {
      const [runs, changed] = [rows[row], []];
      for (let column = 0, run = 0, edge = 0; column < this.columns; ) {
        while (runs[run + 2] <= column) run += 2;
        while (edges[edge] <= column) edge++;
        const value = edge % 2 ? becomes[runs[run + 1]] : runs[run + 1];
        if (value !== changed.at(-1)) changed.push(column, value);
        column = Math.min(runs[run + 2] ?? this.columns, edges[edge] ?? this.columns);
      }
      rows[row] = changed;
    }
    return new Grid(rows, this.columns);
  }
}
