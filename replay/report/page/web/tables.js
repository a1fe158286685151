// Sortable tables, and the histograms of the lock that is chosen in one.
import { button, counted, duration, element, number } from './text.js';

/** A column is [heading, value of a row, how to show a number]; without the last it is text. */
function table(heading, { rows, total }, allColumns, choose) {
  if (rows.length === 0) return [];
  const columns = allColumns.filter(([, value]) => rows.some(value));
  const classOf = (format) => (format ? '' : 'text');
  const lines = new Map(rows.map((row) => [row, element('tr', {}, ...columns.map(([, value, format]) => {
    const text = format ? (value(row) ? format(value(row)) : '') : value(row);
    return element('td', { className: classOf(format), title: format ? '' : text }, text);
  }))]));
  const body = element('tbody', {}, ...lines.values());
  const heads = columns.map(([title, value, format]) => {
    const head = element('th', { className: classOf(format), scope: 'col' }, button(title, () => {
      const descends = head.ariaSort ? head.ariaSort === 'ascending' : Boolean(format);
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = descends ? 'descending' : 'ascending';
      const compare = (a, b) => (format ? value(a) - value(b) : value(a).localeCompare(value(b), 'en', { numeric: true }));
      body.append(...[...rows].sort((a, b) => (descends ? compare(b, a) : compare(a, b))).map((row) => lines.get(row)));
    }));
    return head;
  });
  if (choose) makeChoosable(lines, choose);
  return [
    element('h2', {}, heading),
    element('div', { className: 'table' }, element('table', { ariaLabel: heading }, element('thead', {}, element('tr', {}, ...heads)), body)),
    element('p', { className: 'note' }, total > rows.length ? `The first ${number(rows.length)} of ${number(total)}.` : ''),
  ];
}

function makeChoosable(lines, choose) {
  for (const [row, line] of lines) {
    line.tabIndex = 0;
    line.onclick = line.onfocus = () => {
      for (const other of lines.values()) other.ariaCurrent = String(other === line);
      choose(row);
    };
  }
  lines.values().next().value.click();
}

function histogram(title, { histogram: counts, count }, className) {
  const first = counts.findIndex(Boolean);
  const most = Math.max(...counts);
  const lowerEdge = (digits) => duration(digits === 0 ? 0 : 2 ** (digits - 1));
  const bars = counts.slice(first).map((inside, place) => {
    const digits = first + place;
    const bar = element('div', { title: `${number(inside)} from ${lowerEdge(digits)} to ${duration(2 ** digits)}` });
    bar.style.height = `${(100 * Math.log1p(inside)) / Math.log1p(most)}%`;
    if (place % 3 === 0) bar.append(element('span', {}, lowerEdge(digits)));
    return bar;
  });
  return count === 0 ? '' : element('figure', { className }, element('figcaption', {}, title), element('div', { className: 'bars' }, ...bars));
}

function spreadColumns(prefix, spreadOf) {
  return ['median', 'p99', 'longest'].map((key) => [`${prefix}${key}`, (row) => spreadOf(row)[key], duration]);
}

export function tables(data) {
  const histograms = element('div', { className: 'histograms' });
  const name = (noun) => [noun, (row) => row.name];
  const time = (title, key = title) => [title, (row) => row[key], duration];
  const count = (key) => [key, (row) => row[key], number];
  const showLock = (lock) => histograms.replaceChildren(
    histogram(`${counted(lock.waits.count, 'contended wait')} for ${lock.name}`, lock.waits, 'waits'),
    histogram(`${counted(lock.holds.count, 'hold')} of ${lock.name}`, lock.holds, 'holds'));
  return [
    ...table('Locks', data.locks, [name('lock'), time('lost'), count('obtains'), count('contended'),
      ...spreadColumns('wait ', (row) => row.waits), ...spreadColumns('hold ', (row) => row.holds),
      time('holder off CPU', 'holderOffCpu')], showLock),
    histograms,
    element('p', { className: 'note' }, data.locks.total ? 'Choose a row for its histograms. Both axes are logarithmic.' : ''),
    ...table('Who made whom wait', data.blame, [time('lost'), ['lock', (row) => row.lock], ['held at', (row) => row.holder],
      ['wanted at', (row) => row.waiter]]),
    ...table('Scopes', data.scopes, [name('scope'), ['count', (row) => row.lengths.count, number],
      ['total', (row) => row.lengths.total, duration], time('self'), ...spreadColumns('', (row) => row.lengths),
      time('preempted'), time('asleep')]),
    ...table('Conditions and semaphores', data.conditions, [name('condition'), time('asleep'),
      ['sleeps', (row) => row.sleeps.count, number], ...spreadColumns('', (row) => row.sleeps), count('notifies')]),
    ...table('Threads', data.threads, [name('thread'), time('ran'), count('runs'), time('preempted'), time('asleep')]),
  ];
}
