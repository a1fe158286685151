// Spans too narrow to draw. Widening each to a pixel would make 1% look like 100%, so each pixel column shows the share
// of its time that they cover.

export class Shares {
  constructor(view, width) {
    Object.assign(this, { view, width, columns: {} });
  }

  cover(kind, { from, to }, part) {
    const column = (this.columns[kind] ??= new Float32Array(this.width + 1));
    const left = Math.max((from - this.view.from) / this.view.pixel, 0);
    const right = Math.max((to - this.view.from) / this.view.pixel, left + 1e-4);
    for (let x = Math.floor(left); x < right && x < this.width; ++x) column[x] += part * (Math.min(right, x + 1) - Math.max(left, x));
  }

  add(item) {
    if (item.kind === 'summary') {
      this.cover('summary', item, item.covered / 100);
      if (item.waited) this.cover('waiting', item, item.waited / 100);
    } else if (item.kind !== 'off_cpu') {
      this.cover(item.kind, item, 1);
    }
  }

  /** Bars stack from the bottom, with waiting last and set apart by a gap. Any share gets at least two pixels. */
  forEachBar(height, draw) {
    const floor = new Float32Array(this.width + 1);
    for (const [kind, column] of Object.entries(this.columns).sort()) {
      let run = { left: 0, down: 0, size: 0 };
      for (let x = 0; x <= this.width; ++x) {
        const room = height - floor[x] - (kind === 'waiting' && floor[x] > 0 ? 1 : 0);
        const wanted = column[x] > 0 ? Math.min(Math.max(Math.round(column[x] * height), 2), height) : 0;
        const size = kind === 'waiting' ? wanted : Math.min(wanted, room);
        const down = size === 0 ? 0 : Math.max(room - size, 0);
        floor[x] += size;
        if (size === run.size && down === run.down) continue;
        if (run.size > 0) draw(kind, run.left, x - run.left, run.down, run.size);
        run = { left: x, down, size };
      }
    }
  }
}
