// A table that can be sorted, searched and walked by keyboard, and whose rows can be chosen.
import { button, element, fitted, number } from './text.js';

const classOf = (format) => (format ? '' : 'text');

function lineOf(row, columns) {
  const line = element('tr', { tabIndex: -1 }, ...columns.map(([, value, format]) => (format
    ? element('td', {}, value(row) ? format(value(row)) : '')
    : element('td', { className: 'text', title: value(row) }, fitted(value(row), 56)))));
  line.firstChild.style.paddingLeft = `${10 + 14 * Math.min(row.depth ?? 0, 30)}px`;
  return line;
}

export class Table {
  /** A column is [heading, getter, number formatter]; with no formatter it is text. Rows with a `depth` form a tree. */
  constructor(heading, { rows, total }, allColumns, onChoose) {
    const columns = allColumns.filter(([, value]) => rows.some(value));
    Object.assign(this, { rows, columns, onChoose, lines: new Map(rows.map((row) => [row, lineOf(row, columns)])) });
    for (const [row, line] of this.lines) line.onclick = () => getSelection().isCollapsed && this.choose(row);
    this.body = element('tbody', { onkeydown: (event) => this.press(event) }, ...this.lines.values());
    this.heads = columns.map(([title, , format], place) => element('th', { className: classOf(format), scope: 'col' },
      'depth' in rows[0] ? title : button(title, () => this.sort(place))));
    this.section = element('section', {}, element('h2', {}, heading),
      element('div', { className: 'table' }, element('table', { ariaLabel: heading }, element('thead', {}, element('tr', {}, ...this.heads)), this.body)),
      element('p', { className: 'note' }, total > rows.length ? `The first ${number(rows.length)} of ${number(total)}.` : ''));
    this.search('');
  }

  get shownLines() {
    return [...this.body.children].filter((line) => !line.hidden);
  }

  /** Makes `stop` the table's only tab stop. The arrow keys move on from there. */
  stopAt(stop) {
    for (const line of this.lines.values()) line.tabIndex = line === stop ? 0 : -1;
  }

  choose(row, kinds) {
    for (const line of document.querySelectorAll('tr[aria-current]')) line.removeAttribute('aria-current');
    this.lines.get(row).setAttribute('aria-current', 'true');
    this.stopAt(this.lines.get(row));
    this.onChoose(row, kinds);
  }

  press(event) {
    const lines = this.shownLines;
    const next = lines[lines.indexOf(event.target) + { ArrowUp: -1, ArrowDown: 1 }[event.key]];
    if (event.key === 'Enter') this.choose(this.rows.find((row) => this.lines.get(row) === event.target));
    if (!next) return;
    event.preventDefault();
    this.stopAt(next);
    next.focus();
  }

  sort(place) {
    const [[, value, format], head] = [this.columns[place], this.heads[place]];
    const descends = head.ariaSort ? head.ariaSort === 'ascending' : Boolean(format);
    for (const other of this.heads) other.ariaSort = null;
    head.ariaSort = descends ? 'descending' : 'ascending';
    const compare = (a, b) => (format ? value(a) - value(b) : value(a).localeCompare(value(b), 'en', { numeric: true }));
    this.body.append(...[...this.rows].sort((a, b) => (descends ? compare(b, a) : compare(a, b))).map((row) => this.lines.get(row)));
    this.stopAt(this.shownLines[0]);
  }

  /** `query` is in lower case. In a tree, the callers of a match stay too. */
  search(query) {
    let shownDepth = 0;
    for (const [row, line] of [...this.lines].reverse()) {
      line.hidden = !(row.depth < shownDepth || this.columns.some(([, value, format]) => !format && value(row).toLowerCase().includes(query)));
      if (!line.hidden) shownDepth = row.depth;
    }
    this.section.hidden = this.shownLines.length === 0;
    this.stopAt(this.shownLines[0]);
  }
}
