// The timeline's controls: zooming, panning, hovering and jumping.
import { button, counted, duration, element, instant, number } from './text.js';
import { layOut } from './timeline_data.js';
import { axisHeight, labelWidth, Painter } from './timeline_paint.js';

function describe(item) {
  const length = duration(item.to - item.from);
  const at = (site) => (site ? ` at ${site}` : '');
  const lines = {
    summary: () => `${counted(item.count, 'short span')}, summarised, cover ${item.covered}% of these ${length}${item.waited ? `; waits cover ${item.waited}%` : ''}`,
    waiting: () => `waited ${length} for ${item.name}${at(item.site)}${item.isOpen ? ', and never got it' : ''}\nheld by ${item.holder}${at(item.holderSite)}`,
    holding: () => `held ${item.name} for ${length}${at(item.site)}`,
    blocking: () => `held ${item.name}${at(item.site)}, and kept others waiting for ${length}`,
    asleep: () => `slept ${length} on ${item.name}${at(item.site)}`,
    running: () => `ran for ${length} on ${item.name}`,
    off_cpu: () => `off the CPU for ${length}: ${item.name}`,
    preempted: () => `off the CPU for ${length}: ${item.name}`,
    fiber: () => `hosted fiber ${item.name} for ${length}`,
    scope: () => `${item.name}, for ${length}`,
  };
  return `${item.row.thread.title}, from ${instant(item.from, (item.to - item.from) / 10)}\n${lines[item.kind]()}`;
}

function whatIsSummarised({ summarisedSpans: spans, summarisedWaits: waits, bucketWidth, threadsLeftOut }) {
  const parts = [[spans, 'span'], [waits, 'contended wait']].filter(([part]) => part.count > 0)
    .map(([part, noun]) => `${counted(part.count, noun)} of up to ${duration(part.longest)}`);
  return [
    parts.length ? `Summarised as grey bars of ${duration(bucketWidth)}: ${parts.join(' and ')}. ${waits.count ? 'The longest of both are' : 'Every contended wait, and the longest spans, are'} exact.` : 'Every span is exact.',
    threadsLeftOut ? `The ${number(threadsLeftOut)} threads that blocked, waited and ran least are left out.` : '',
    parts.length || threadsLeftOut ? 'For more detail, filter the report by time, thread or lock.' : '',
  ].join(' ');
}

export class Timeline {
  constructor(data) {
    Object.assign(this, layOut(data.timeline, data.offset), { start: data.offset, length: Math.max(data.length, 1), chosen: null, isDue: false });
    [this.from, this.to] = [this.start, this.start + this.length];
    this.canvas = element('canvas', { id: 'timeline', tabIndex: 0, role: 'img', ariaLabel: 'Timeline of threads' });
    const filler = element('div', {}, this.canvas);
    filler.style.height = `${this.height + axisHeight}px`;
    this.scroller = element('div', { className: 'scroller', onscroll: () => this.redraw() }, filler);
    this.tooltip = element('div', { className: 'tooltip', hidden: true });
    this.status = element('p', { id: 'chosen', ariaLive: 'polite' });
    this.range = element('span', { id: 'range', className: 'note' });
    const kinds = new Set(this.rows.flatMap((row) => (row.isHeading ? [] : [...row.spans.items, ...row.waits.items].map((item) => item.kind))));
    this.keys = [['holding'], ['blocking'], ['waiting'], ['running'], ['preempted'], ['off_cpu', 'off the CPU'], ['asleep']]
      .filter(([kind]) => kinds.has(kind)).map(([kind, label = kind]) => ({ kind, label, sample: element('canvas', {}) }));
    const jump = (label, action) => Object.assign(button(label, action), { disabled: this.waits.length === 0 });
    this.parts = this.rows.length === 0 ? [] : [
      element('h2', {}, 'Timeline'),
      element('div', { className: 'toolbar' }, jump('Previous contention', () => this.step(-1)), jump('Next contention', () => this.step(1)),
        jump('Longest wait', () => this.choose(this.waits.reduce((a, b) => (b.to - b.from > a.to - a.from ? b : a)))),
        button('Show all', () => this.show(0, this.length)),
        ...this.keys.map(({ label, sample }) => element('span', { className: 'key' }, sample, label)), this.range),
      this.scroller, this.tooltip, this.status,
      element('p', { className: 'note' }, 'Drag, or A and D, to pan. Wheel, or W and S, to zoom; wheel over the names to scroll. N and P go to the next and previous contention, and 0 shows all. Where spans are narrower than a pixel, a column’s height is their share of the time.'),
      element('p', { id: 'summarised', className: 'note' }, whatIsSummarised(data.timeline)),
    ];
    this.listen();
    new ResizeObserver(() => this.restyle()).observe(this.scroller);
  }

  get pixel() {
    return (this.to - this.from) / Math.max(this.scroller.clientWidth - labelWidth, 1);
  }

  timeAt(x) {
    return this.from + (x - labelWidth) * this.pixel;
  }

  restyle() {
    if (this.scroller.clientWidth === 0) return;
    this.painter = new Painter(this.canvas, this.scroller.clientWidth, this.scroller.clientHeight);
    for (const { kind, label, sample } of this.keys) {
      new Painter(sample, 24, 16).item({ kind, name: label }, 0, 24, 0, 16);
      sample.style.width = '24px';
    }
    this.redraw();
  }

  redraw() {
    const pixel = this.pixel;
    this.range.textContent = `${duration(this.to - this.from)} from ${instant(this.from, pixel)}`;
    if (this.isDue || !this.painter) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      const { from, to, pixel: size } = this;
      this.painter.paint(this.rows, { from, to, pixel: size, xOf: (time) => labelWidth + (time - from) / size }, this.scroller.scrollTop, this.chosen);
    });
  }

  show(from, width) {
    const kept = Math.min(Math.max(width, 10), this.length);
    this.from = Math.min(Math.max(from, this.start), this.start + this.length - kept);
    this.to = this.from + kept;
    this.tooltip.hidden = true;
    this.redraw();
  }

  zoom(factor, centre = (this.from + this.to) / 2) {
    const width = Math.max((this.to - this.from) * factor, 10);
    this.show(centre - ((centre - this.from) * width) / (this.to - this.from), width);
  }

  pan(pixels) {
    this.show(this.from + pixels * this.pixel, this.to - this.from);
  }

  bringIn(row) {
    if (row) this.scroller.scrollTop = row.top - this.scroller.clientHeight / 3;
    this.scroller.scrollIntoView({ block: 'nearest' });
    this.canvas.focus({ preventScroll: true });
  }

  choose(wait) {
    this.chosen = wait;
    this.status.textContent = describe(wait).replaceAll('\n', '; ');
    this.show(wait.from - (wait.to - wait.from), 3 * (wait.to - wait.from));
    this.bringIn(wait.row);
  }

  step(direction) {
    if (this.waits.length === 0) return;
    const isInView = this.chosen?.kind === 'waiting' && this.chosen.to >= this.from && this.chosen.from <= this.to;
    const ahead = this.waits.findIndex((wait) => wait.from >= this.from);
    const place = isInView ? this.waits.indexOf(this.chosen) + direction : Math.max(ahead, 0) - (direction < 0 ? 1 : 0);
    this.choose(this.waits.at(place % this.waits.length));
  }

  showPlace(timeFromStart, thread) {
    const time = this.start + timeFromStart;
    this.chosen = { from: time, to: time };
    this.status.textContent = `The finding is at ${instant(time, 1)}.`;
    this.show(time - this.length / 40, this.length / 20);
    this.bringIn(this.rows.find((row) => row.thread.id === thread));
  }

  hover(event) {
    const y = event.offsetY - axisHeight + this.scroller.scrollTop;
    const row = event.offsetY > axisHeight && this.rows.find(({ top, height }) => y >= top && y < top + height);
    const find = (track, slack) => track.at(this.timeAt(event.offsetX), slack * this.pixel);
    const item = row && !row.isHeading && event.offsetX >= labelWidth && (find(row.waits, 1) ?? find(row.spans, 2) ?? find(row.buckets, 0));
    const text = item ? describe(item) : row && event.offsetX < labelWidth && row.label;
    Object.assign(this.tooltip, { hidden: !text, textContent: text || '' });
    const below = event.clientY + 16 + this.tooltip.offsetHeight < innerHeight;
    this.tooltip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - 560), 0)}px`;
    this.tooltip.style.top = `${below ? event.clientY + 16 : event.clientY - 8 - this.tooltip.offsetHeight}px`;
  }

  listen() {
    const { canvas } = this;
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointerleave = () => { this.tooltip.hidden = true; };
    canvas.onpointermove = (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return this.hover(event);
      this.scroller.scrollTop -= event.movementY;
      return this.pan(-event.movementX);
    };
    canvas.addEventListener('wheel', (event) => {
      if (event.offsetX < labelWidth) return;
      event.preventDefault();
      const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX * scale);
      else this.zoom(Math.exp((event.deltaY * scale) / 300), this.timeAt(event.offsetX));
    }, { passive: false });
    const actions = [
      [['w', '+', '='], () => this.zoom(0.6)], [['s', '-'], () => this.zoom(1 / 0.6)],
      [['a', 'arrowleft'], () => this.pan(-120)], [['d', 'arrowright'], () => this.pan(120)],
      [['n'], () => this.step(1)], [['p'], () => this.step(-1)], [['0'], () => this.show(0, this.length)],
    ];
    addEventListener('keydown', (event) => {
      const found = actions.find(([keys]) => keys.includes(event.key.toLowerCase()));
      if (!found || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      found[1]();
    });
  }
}
