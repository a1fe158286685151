// A hunted failure, with a column for each thread, and the index of a suite's failures.
import { counted, element, number } from './text.js';

const eventClasses = { preemption: 'cause', delay: 'cause', stale_load: 'cause', fault: 'cause', race: 'failure', stuck: 'failure', failure: 'failure' };

function sourceLine({ place, code }) {
  return element('div', { className: 'line' }, element('span', { className: 'note' }, `${place} `), code ? element('code', {}, code) : '');
}

function eventBox(event) {
  const sentence = `${event.action}${event.place ? ` at ${event.place}` : ''}${event.remark}`;
  return element('div', { className: event.thread === null ? 'note aside' : `step ${eventClasses[event.kind] ?? ''}` },
    ...(event.path.length > 0 ? [element('div', {}, 'runs'), ...event.path.map(sourceLine)] : []),
    element('div', { className: event.kind in eventClasses ? 'stress' : '' }, sentence),
    event.code ? element('code', {}, event.code) : '',
    ...event.stack.map((frame) => element('div', { className: 'note' }, `in ${frame}`)));
}

export function huntedFailure({ headline, message, threads, story }) {
  const grid = element('div', { className: 'schedule' }, ...threads.map(({ label }) => element('h2', {}, label)));
  grid.style.gridTemplateColumns = `repeat(${Math.max(threads.length, 1)}, minmax(110px, 460px))`;
  story.forEach((event, row) => {
    const column = threads.findIndex((thread) => thread.number === event.thread) + 1;
    grid.appendChild(eventBox(event)).style.gridArea = `${row + 2} / ${column || '1 / auto / -1'}`;
  });
  return [element('p', {}, `The program ${headline}.`), message && message !== headline ? element('pre', {}, message) : '',
    element('p', { className: 'note' }, 'Time runs downwards, and one thread runs at a time. A thin red frame marks what the hunt made happen, and a thick one the failure.'),
    grid];
}

function testSection(test) {
  const { failure } = test;
  const section = element('section', { id: `test-${test.index}` }, element('h2', {}, `${test.name}: ${test.verdict}`),
    test.reason ? element('p', {}, test.reason) : '');
  if (failure) section.append(...huntedFailure(failure), failure.rerun ? element('pre', {}, failure.rerun) : '');
  return section;
}

export function suiteIndex({ tests, unseen }) {
  const order = ['flaky', 'failing', 'refused'];
  const told = tests.map((test, index) => ({ ...test, index })).filter(({ verdict }) => order.includes(verdict))
    .sort((a, b) => order.indexOf(a.verdict) - order.indexOf(b.verdict) || a.failure?.cause - b.failure?.cause || 0);
  const cell = (tag, ...content) => element(tag, { className: 'text wraps' }, ...content);
  const row = (test) => element('tr', {}, cell('td', element('a', { href: `#test-${test.index}` }, test.name)), cell('td', test.verdict),
    element('td', {}, String(test.failure?.cause ?? '')), element('td', {}, number(test.runs)), cell('td', test.failure?.message ?? test.reason));
  const table = element('table', {}, element('tr', {}, ...['test', 'verdict', 'cause', 'runs', 'what happened'].map((title) => cell('th', title))), ...told.map(row));
  return [told.length > 0 ? table : element('p', {}, `None of the ${counted(tests.length, 'test')} failed.`),
    element('ul', { className: 'note' }, ...unseen.map((spot) => element('li', {}, spot))), ...told.map(testSection)];
}
