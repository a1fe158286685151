// The timeline: which threads it shows, which span is chosen, and the ways to get to one.
import { button, counted, duration, element, instant, number } from './text.js';
import { itemsOf, longestOf, unpackThreads } from './timeline_data.js';
import { listenToKeys, listenToMouse } from './timeline_input.js';
import { Painter } from './timeline_paint.js';
import { leastRowHeight, rowHeight, View } from './timeline_view.js';
import { describe, whatIsSummarised } from './timeline_words.js';

const help = 'Drag, or A and D, to pan. Ctrl and the wheel, or W and S, to zoom; 0 shows all. Click a span, or use the arrows, to choose it. '
  + 'N and P go to the next and previous contention, Enter repeats that, and Escape goes back. A row of any table leads here. '
  + 'Where spans are narrower than a pixel, a column’s height is their share of the time.';

export class Timeline {
  constructor(data) {
    Object.assign(this, { endsEarly: data.endsEarly, query: '', direction: 1, cameFrom: null });
    this.threads = unpackThreads(data.timeline, data.offset);
    this.rows = this.threads.flatMap((thread) => thread.rows);
    this.view = new View(data.offset, Math.max(data.length, 1));
    this.tooltip = element('div', { className: 'tooltip', hidden: true });
    this.status = element('p', { id: 'chosen', ariaLive: 'polite' });
    this.details = element('div', { id: 'details' });
    this.shown = element('span', { id: 'shown', className: 'note' });
    this.noMatch = element('span', { id: 'no-match', className: 'kind', role: 'status' });
    this.searchBox = element('input', {
      type: 'search', placeholder: 'Thread, lock or scope', ariaLabel: 'Search',
      onkeydown: (event) => {
        if (event.key === 'Enter' && this.view.rows.length > 0) this.showMatch();
      },
    });
    this.order = element('select', { ariaLabel: 'Order of threads', onchange: () => this.arrange() },
      element('option', { value: 'cost' }, 'Most time lost first'), element('option', { value: 'name' }, 'By name'));
    const kinds = new Set(this.rows.flatMap((row) => itemsOf(row).map((item) => item.kind)));
    this.keys = [['holding', 'holding a lock'], ['blocking', 'holding it while others wait'], ['waiting', 'waiting for a lock'], ['running'],
      ['preempted'], ['woken', 'woken, waiting for a CPU'], ['io', 'I/O'], ['off_cpu', 'off the CPU'], ['asleep']]
      .filter(([kind]) => kinds.has(kind)).map(([kind, label = kind]) => ({ kind, label, sample: element('canvas', {}) }));
    this.arrange();
    const jump = (label, action) => Object.assign(button(label, action), { disabled: this.waits.length === 0 });
    this.toolbar = element('div', { className: 'toolbar' }, this.searchBox, this.noMatch, this.order,
      jump('Previous contention', () => this.step(-1)), jump('Next contention', () => this.step(1)),
      jump('Longest wait', () => this.goTo(longestOf(this.waits))), button('Show all', () => this.showAll()), this.shown, this.view.range);
    this.frame = element('div', {}, this.toolbar, this.status, this.view.scroller,
      element('div', { className: 'toolbar' }, ...this.keys.map(({ label, sample }) => element('span', { className: 'key' }, sample, label))));
    this.section = element('section', { hidden: this.rows.length === 0 }, element('h2', {}, 'Timeline'), this.frame, this.tooltip, this.details,
      element('p', { className: 'note' }, help), element('p', { id: 'summarised', className: 'note' }, whatIsSummarised(data.timeline)));
    listenToMouse(this);
    listenToKeys(this);
  }

  describe(item) {
    return describe(item, this.endsEarly);
  }

  titleOf(id) {
    return this.threads.find((thread) => thread.id === id)?.title ?? 'a thread that is left out';
  }

  matches(name) {
    return name.toLowerCase().includes(this.query);
  }

  restyle() {
    for (const { kind, label, sample } of this.keys) {
      new Painter(sample, 24, 16).item({ kind, name: label }, 0, 24, 0, 16);
      sample.style.width = '24px';
    }
    this.view.restyle();
  }

  /** Returns the height of the rows. */
  setRows(rows, squeezed) {
    const threads = new Set(rows.map((row) => row.thread)).size;
    this.shown.textContent = `${threads < this.threads.length ? `${number(threads)} of ` : ''}${counted(this.threads.length, 'thread')}`;
    this.waits = rows.flatMap((row) => row.waits?.items ?? []).sort((a, b) => a.from - b.from);
    return this.view.setRows(rows, squeezed);
  }

  /** A thread whose name matches the search shows all its rows. Other threads show only rows with a matching span. */
  arrange() {
    const byName = (a, b) => a.title.localeCompare(b.title, 'en', { numeric: true });
    this.setRows((this.order.value === 'name' ? [...this.threads].sort(byName) : this.threads).flatMap((thread) => {
      const rows = thread.rows.filter((row) => this.matches(thread.title) || row.names.some((name) => this.matches(name)));
      return rows.length ? [thread.heading, ...rows] : [];
    }));
  }

  startSearch() {
    this.searchBox.focus();
    this.searchBox.select();
  }

  search(query) {
    this.query = query;
    this.arrange();
  }

  showEveryThread() {
    this.searchBox.value = '';
    this.searchBox.oninput();
  }

  showAll() {
    this.showEveryThread();
    this.view.show(0, this.view.length);
  }

  select(item) {
    const place = this.waits.indexOf(item);
    this.view.chosen = item;
    this.status.textContent = item ? `${place < 0 ? '' : `${number(place + 1)} of ${number(this.waits.length)}: `}${this.describe(item).replace('\n', ': ')}` : '';
    if (item) this.view.bringIn(item.row);
    this.view.redraw();
  }

  /** A control of the timeline keeps the focus, so that Enter repeats it. */
  enter() {
    const isOutside = !this.section.contains(document.activeElement);
    if (isOutside) {
      this.cameFrom = document.activeElement;
      this.view.canvas.focus({ preventScroll: true });
    }
    this.frame.scrollIntoView({ block: isOutside ? 'start' : 'nearest' });
  }

  leave() {
    this.select(null);
    this.cameFrom?.focus();
  }

  goTo(item) {
    if (item && !this.view.rows.includes(item.row)) this.showEveryThread();
    this.select(item);
    if (item) this.view.show(item.from - (item.to - item.from), 3 * (item.to - item.from));
    else this.status.textContent = 'The timeline does not show that. It took no time, is summarised, or is on a thread that is left out.';
    this.enter();
  }

  /** Tries each test in turn, and goes to the longest span that passes the first test with any match. */
  showLongest(...tests) {
    const items = this.rows.flatMap(itemsOf);
    this.goTo(tests.reduce((found, test) => found ?? longestOf(items.filter(test)), undefined));
  }

  /** An exact name match beats a partial one, so that `w1` does not lead to `w109`. */
  showMatch() {
    const isWhole = (name) => name.toLowerCase() === this.query;
    this.showLongest((item) => isWhole(item.name), ({ row: { thread } }) => [thread.title, ...thread.title.split(' ')].some(isWhole),
      (item) => this.matches(item.name), (item) => this.matches(item.row.thread.title));
  }

  showInstance(name, { thread, from, length }) {
    const rows = this.rows.filter((row) => row.thread.id === thread);
    const exact = rows.flatMap(itemsOf).find((item) => item.kind === 'scope' && item.name === name && item.from === from && item.to === from + length);
    const row = rows.find(({ label }) => label === 'scopes');
    this.goTo(exact ?? (row && { kind: 'scope', name, from, to: from + length, row }));
  }

  showFinding(finding) {
    const { view } = this;
    const steps = finding.steps ?? [finding];
    const threads = [...new Set(steps.map((step) => this.threads.find(({ id }) => id === step.thread)))].filter(Boolean);
    const stuckRowOf = (thread) => {
      const { time } = steps.find((step) => step.thread === thread.id);
      return thread.rows.find((row) => row.waits.at(time, 0)) ?? thread.rows.findLast((row) => row.spans.at(time, 0)) ?? thread.rows[0];
    };
    if (!finding.steps) this.showEveryThread();
    if (finding.steps && this.setRows(threads.flatMap((thread) => [thread.heading, ...thread.rows])) > view.room)
      this.setRows(threads.map(stuckRowOf), Math.min(Math.max(Math.floor(view.room / threads.length), leastRowHeight), rowHeight));
    const times = steps.map((step) => step.time);
    const [first, last] = [Math.min(...times), Math.max(...times)];
    const margin = Math.max(last - first, view.length / 40);
    view.chosen = { from: finding.time, to: finding.time };
    view.show(first - margin, last - first + 2 * margin);
    if (threads.length === 1) view.bringIn(view.rows.find((row) => row.thread === threads[0]));
    this.status.textContent = `The finding is at ${instant(finding.time, 1)}${last > first ? `, and its steps span ${duration(last - first)}` : ''}.`;
    this.enter();
  }

  step(direction) {
    const { view, waits } = this;
    if (waits.length === 0) return;
    const current = view.hasChosenInSight ? waits.indexOf(view.chosen) : -1;
    const ahead = Math.max(waits.findIndex((wait) => wait.from >= view.from), 0);
    this.direction = direction;
    this.goTo(waits.at((current >= 0 ? current + direction : ahead - (direction < 0 ? 1 : 0)) % waits.length));
  }

  /** Selects the item without changing the zoom. */
  moveTo(item) {
    const { view } = this;
    if (!item) return;
    this.select(item);
    if (!view.hasChosenInSight) view.show(item.from - (view.to - view.from) / 2, view.to - view.from);
    this.enter();
  }

  selectAlong(direction) {
    const { chosen } = this.view;
    const items = [...itemsOf(chosen.row), ...chosen.row.buckets.items].sort((a, b) => a.from - b.from);
    this.moveTo(items[items.includes(chosen) ? items.indexOf(chosen) + direction : items.findIndex((item) => item.from >= chosen.from)]);
  }

  selectAcross(direction) {
    const { view } = this;
    const rows = view.rows.filter((row) => !row.isHeading);
    const row = rows[rows.includes(view.chosen?.row) ? rows.indexOf(view.chosen.row) + direction : 0];
    const near = view.hasChosenInSight ? view.chosen : view;
    const time = (Math.max(near.from, view.from) + Math.min(near.to, view.to)) / 2;
    const distance = (item) => Math.max(item.from - time, time - item.to, 0);
    if (row) this.moveTo([...itemsOf(row), ...row.buckets.items].reduce((a, b) => (distance(b) < distance(a) ? b : a)));
  }
}
