// The part of the timeline that is in sight: its range of time, its rows, and the canvas that shows them.
import { duration, element, instant } from './text.js';
import { axisHeight, labelWidth, Painter } from './timeline_paint.js';

export const rowHeight = 18;
/** Labels overlap below this. */
export const leastRowHeight = 13;
const headingHeight = 22;

export class View {
  constructor(start, length) {
    Object.assign(this, { start, length, from: start, to: start + length, rows: [], chosen: null, isDue: false });
    this.canvas = element('canvas', { id: 'timeline', tabIndex: 0, role: 'application', ariaLabel: 'Timeline of threads' });
    this.filler = element('div', {}, this.canvas);
    this.scroller = element('div', { className: 'scroller', tabIndex: -1, onscroll: () => this.redraw() }, this.filler);
    this.range = element('span', { id: 'range', className: 'note' });
    new ResizeObserver(() => this.restyle()).observe(this.scroller);
  }

  get pixel() {
    return (this.to - this.from) / Math.max(this.scroller.clientWidth - labelWidth, 1);
  }

  /** The height that rows can take without a scroll bar. */
  get room() {
    return parseFloat(getComputedStyle(this.scroller).maxHeight) - axisHeight;
  }

  get hasChosenInSight() {
    return Boolean(this.chosen) && this.chosen.to >= this.from && this.chosen.from <= this.to;
  }

  timeAt(x) {
    return this.from + (x - labelWidth) * this.pixel;
  }

  rowAt(y) {
    const inside = y - axisHeight + this.scroller.scrollTop;
    return y > axisHeight ? this.rows.find(({ top, height }) => inside >= top && inside < top + height) : undefined;
  }

  /** Returns the rows' total height. If `squeezed` gives a row height, each row is labelled with its thread's name. */
  setRows(rows, squeezed = 0) {
    let top = 0;
    for (const row of rows) {
      Object.assign(row, { top, height: squeezed || (row.isHeading ? headingHeight : rowHeight), caption: squeezed ? row.thread.title : row.label });
      top += row.height;
    }
    this.rows = rows;
    this.filler.style.height = `${top + axisHeight}px`;
    this.canvas.style.height = '0';
    this.scroller.scrollTop = 0;
    this.restyle();
    return top;
  }

  restyle() {
    if (this.scroller.clientWidth === 0) return;
    this.painter = new Painter(this.canvas, this.scroller.clientWidth, this.scroller.clientHeight);
    this.redraw();
  }

  redraw() {
    this.range.textContent = `${duration(this.to - this.from)} from ${instant(this.from, this.pixel)}`;
    if (this.isDue || !this.painter) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      const { from, to, pixel } = this;
      const chosen = this.hasChosenInSight && (!this.chosen.row || this.rows.includes(this.chosen.row)) ? this.chosen : null;
      this.painter.paint(this.rows, { from, to, pixel, xOf: (time) => labelWidth + (time - from) / pixel }, this.scroller.scrollTop, chosen);
    });
  }

  show(from, width) {
    const kept = Math.min(Math.max(width, 10), this.length);
    this.from = Math.min(Math.max(from, this.start), this.start + this.length - kept);
    this.to = this.from + kept;
    this.redraw();
  }

  zoom(factor, centre) {
    const middle = (item) => (Math.max(item.from, this.from) + Math.min(item.to, this.to)) / 2;
    const fixed = centre ?? middle(this.hasChosenInSight ? this.chosen : this);
    const width = Math.max((this.to - this.from) * factor, 10);
    this.show(fixed - ((fixed - this.from) * width) / (this.to - this.from), width);
  }

  pan(pixels) {
    this.show(this.from + pixels * this.pixel, this.to - this.from);
  }

  bringIn({ top, height }) {
    const { scrollTop, clientHeight } = this.scroller;
    if (top < scrollTop || top + height > scrollTop + clientHeight - axisHeight) this.scroller.scrollTop = top - clientHeight / 3;
  }
}
