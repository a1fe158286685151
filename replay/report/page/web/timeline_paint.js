// Draws the timeline. Each kind of span has a shape or pattern of its own, so that none depends on its colour.
import { fitted, instant } from './text.js';
import { Shares } from './timeline_shares.js';

export const labelWidth = 210;
export const axisHeight = 22;
const shareColours = { summary: 'faint', scope: 'faint', preempted: 'blocking', woken: 'blocking' };

function hatching(context, ground, ink, strokes) {
  const tile = Object.assign(document.createElement('canvas'), { width: 6, height: 6 }).getContext('2d');
  tile.fillStyle = ground;
  tile.fillRect(0, 0, 6, 6);
  tile.strokeStyle = ink;
  tile.stroke(new Path2D(strokes));
  return context.createPattern(tile.canvas, 'repeat');
}

function hueOf(name) {
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.codePointAt(0)) % 9973;
  return 90 + ((hash * 47) % 220);
}

export class Painter {
  constructor(canvas, width, height) {
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    canvas.style.height = `${height}px`;
    this.context = canvas.getContext('2d');
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.textBaseline = 'middle';
    const style = getComputedStyle(document.documentElement);
    const names = ['paper', 'panel', 'ink', 'faint', 'line', 'holding', 'blocking', 'waiting', 'running', 'asleep', 'io', 'fiber', 'scope-light'];
    const colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    Object.assign(this, { width, height, colours });
    // A fill, and the part of the row's height that it takes.
    this.looks = {
      holding: [colours.holding, 0.6],
      blocking: [hatching(this.context, colours.blocking, colours.ink, 'M-1 7L7 -1'), 1],
      waiting: [hatching(this.context, colours.waiting, colours.paper, 'M0 1.5H6M0 4.5H6'), 1],
      running: [colours.running, 0.6],
      preempted: [colours.blocking, 0.3],
      woken: [hatching(this.context, colours.blocking, colours.paper, 'M1.5 0V6'), 0.3],
      io: [hatching(this.context, colours.io, colours.paper, 'M1.5 0V6'), 0.45],
      off_cpu: [colours.asleep, 0.1],
      asleep: [colours.asleep, 0.3],
      fiber: [colours.fiber, 1],
    };
  }

  box(fill, left, top, width, height) {
    this.context.fillStyle = fill;
    this.context.fillRect(left, top, width, height);
  }

  text(words, colour, left, middle, room, weight = '') {
    this.context.font = `${weight} 11px ui-monospace, monospace`;
    this.context.fillStyle = colour;
    this.context.fillText(fitted(words, Math.floor(room / 6.6)), left, middle, room);
  }

  item(item, left, width, top, height) {
    const { colours } = this;
    if (item.kind === 'summary') {
      const covered = Math.max(1, (height * item.covered) / 100);
      const waited = Math.min(Math.ceil((height * item.waited) / 100), height);
      this.box(colours.faint, left, top + height - covered, width, covered);
      this.box(colours.waiting, left, top + Math.max(height - covered - waited - 1, 0), width, waited);
      return;
    }
    const [fill, part] = item.kind === 'scope' ? [`hsl(${hueOf(item.name)} 45% ${colours['scope-light']})`, 1] : this.looks[item.kind];
    this.box(fill, left, top + (height * (1 - part)) / 2, width > 3 ? width - 1 : width, height * part);
    if (width < 36 || !['scope', 'fiber', 'holding'].includes(item.kind) || item.name === item.row?.label) return;
    this.text(item.name, colours.ink, left + 3, top + height / 2 + 1, width - 6);
  }

  row(row, top, view) {
    const { colours } = this;
    if (row.isHeading) {
      this.box(colours.panel, 0, top + 2, this.width, row.height - 3);
      this.text(row.caption, colours.ink, 6, top + row.height / 2 + 1, this.width - 12, 'bold');
      return;
    }
    this.text(row.caption, colours.faint, 16, top + row.height / 2, labelWidth - 22);
    const shares = new Shares(view, this.width - labelWidth);
    for (const track of [row.buckets, row.spans, row.waits]) {
      track.forEachBetween(view.from, view.to, (item) => {
        if (item.to - item.from < 2 * view.pixel) shares.add(item);
        else this.item(item, ...this.extent(item, view), top + 1, row.height - 2);
      });
    }
    shares.forEachBar(row.height - 2, (kind, left, width, down, height) => {
      this.box(colours[shareColours[kind] ?? kind], labelWidth + left, top + 1 + down, width, height);
    });
  }

  extent(item, view) {
    const left = Math.max(view.xOf(item.from), labelWidth);
    return [left, Math.max(Math.min(view.xOf(item.to), this.width) - left, 1)];
  }

  *ticks(view) {
    const least = Math.max(120 * view.pixel, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= least);
    for (let place = Math.ceil(view.from / step), left = 64; place * step <= view.to && left-- > 0; ++place) {
      yield [view.xOf(place * step), instant(place * step, step)];
    }
  }

  paint(rows, view, scroll, chosen) {
    const { colours, context } = this;
    const ticks = [...this.ticks(view)];
    this.box(colours.paper, 0, 0, this.width, this.height);
    for (const [x] of ticks) this.box(colours.line, x, 0, 1, this.height);
    for (const row of rows) {
      const top = axisHeight + row.top - scroll;
      if (top + row.height > axisHeight && top < this.height) this.row(row, top, view);
    }
    if (chosen) {
      const [left, width] = this.extent(chosen, view);
      Object.assign(context, { strokeStyle: colours.ink, lineWidth: 2 });
      if (chosen.row) context.strokeRect(left - 1, axisHeight + chosen.row.top - scroll, width + 2, chosen.row.height);
      else this.box(colours.waiting, left - 1, 0, 2, this.height);
    }
    this.box(colours.paper, 0, 0, this.width, axisHeight);
    for (const [x, label] of ticks) this.text(label, colours.faint, x + 3, axisHeight / 2, 116);
  }
}
