// The page's tables: their columns, and where a row takes the timeline.
import { histogram, longestInstances, stack, strip } from './details.js';
import { Table } from './table.js';
import { duration, element, familyOf, fitted, number } from './text.js';

const text = (title, key = title) => [title, (row) => row[key]];
const time = (title, key = title) => [title, (row) => row[key], duration];
const count = (title, key = title) => [title, (row) => row[key], number];
const spread = (prefix, key) => ['median', 'p99', 'longest'].map((part) => [`${prefix}${part}`, (row) => row[key][part], duration]);
const offCpu = [time('preempted'), time('I/O', 'io'), time('asleep')];
const lockColumns = [text('lock', 'name'), ['locks', (row) => (row.locks > 1 ? row.locks : 0), number], time('time lost', 'lost'), count('acquisitions', 'obtains'),
  count('had to wait', 'contended'), ...spread('wait ', 'waits'), ...spread('hold ', 'holds'), time('holder off CPU', 'holderOffCpu')];

const isOf = (name, ...kinds) => (item) => kinds.includes(item.kind) && (item.name === name || familyOf(item.name) === name);

function lockTables(data, timeline, explain) {
  const isLock = (name, ...kinds) => (item) => kinds.includes(item.kind) && item.name === name;
  const testsFor = (is, name) => [is(name, 'waiting'), is(name, 'holding', 'blocking')];
  const goTo = (name) => timeline.showLongest(...testsFor(isLock, name));
  const chooseLock = (lock) => {
    const members = { rows: lock.members, total: lock.locks };
    explain(lock.name, histogram('contended wait', lock.waits, 'waits'), histogram('hold', lock.holds), stack('Made at', lock.madeAt),
      lock.members.length ? new Table('Its locks', members, [...lockColumns, text('held at', 'holder'), text('wanted at', 'waiter')],
        (member) => goTo(member.name)).section : '');
    // Its members come in order of cost.
    if (lock.locks === 1) goTo(lock.name);
    else timeline.showLongest(isLock(lock.members[0]?.name, 'waiting'), ...testsFor(isOf, lock.name));
  };
  const chooseBlame = (row) => {
    const isWanted = (item) => isOf(row.lock, 'waiting')(item) && item.site === row.waiter;
    explain(row.lock, stack('Held at', row.holderStack), stack('Wanted at', row.waiterStack));
    timeline.showLongest((item) => isWanted(item) && item.holderSite === row.holder, isWanted);
  };
  const chooseCondition = (row) => {
    explain(row.name, histogram('sleep', row.sleeps), stack('Slept at', row.sleeperStack), stack('Woken at', row.wakerStack));
    timeline.showLongest(isOf(row.name, 'asleep'));
  };
  return [
    ['Locks', data.locks, lockColumns, chooseLock],
    ['Who made whom wait', data.blame, [time('time lost', 'lost'), text('lock'), text('held at', 'holder'), text('wanted at', 'waiter')], chooseBlame],
    ['Conditions, semaphores and futexes', data.conditions, [text('name'), time('asleep'), ['sleeps', (row) => row.sleeps.count, number],
      ...spread('', 'sleeps'), count('signals', 'notifies'), text('slept at', 'sleeper'), text('woken at', 'waker')], chooseCondition],
  ];
}

function scopeTables(data, timeline, explain) {
  const explainScope = (scope) => {
    const show = (instance) => timeline.showInstance(scope.name, instance);
    explain(scope.source ? `${scope.name}, at ${scope.source}` : scope.name, strip(scope, data, show),
      longestInstances(scope, (thread) => timeline.titleOf(thread), show));
  };
  const chooseScope = (scope, kinds) => {
    explainScope(scope);
    if (kinds?.includes('ended') || scope.longest[0]?.length === scope.longestBegun) timeline.showInstance(scope.name, scope.longest[0]);
    else timeline.showLongest(isOf(scope.name, 'scope'));
  };
  const chooseCall = (call) => {
    const scope = data.scopes.rows.find(({ name }) => name === call.name);
    if (scope) explainScope(scope);
    else explain(call.name);
    if (call.count) timeline.showInstance(call.name, call);
    else timeline.showLongest(isOf(call.name, 'scope'));
  };
  const hasNesting = data.calls.rows.some((call) => call.depth > 0);
  return [
    ['Scopes', data.scopes, [text('scope', 'name'), ['count', (row) => row.lengths.count, number], count('unfinished'),
      ['total', (row) => row.lengths.total, duration], time('own time', 'self'), ...spread('', 'lengths'), time('lock wait', 'lockWait'), ...offCpu, text('source')], chooseScope],
    ['Call tree', hasNesting ? data.calls : { rows: [] }, [text('scope', 'name'), count('count'), time('total'), time('own time', 'self'), time('longest', 'length')], chooseCall],
  ];
}

export function tables(data, timeline) {
  const explain = (name, ...figures) => timeline.details.replaceChildren(...(figures.some(Boolean) ? [element('h3', {}, fitted(name, 160)), ...figures] : []));
  const chooseThread = ({ id }, kinds = ['waiting']) => {
    explain('');
    const isIts = (item) => item.row.thread.id === id;
    timeline.showLongest((item) => isIts(item) && kinds.includes(item.kind), (item) => isIts(item) && item.kind === 'running', isIts);
  };
  return [
    ...lockTables(data, timeline, explain),
    ...scopeTables(data, timeline, explain),
    ['Threads', data.threads, [text('thread', 'name'), time('ran'), count('runs'), ['waited for a CPU', (row) => row.preempted + row.woken, duration],
      time('of that, after a wake-up', 'woken'), time('I/O', 'io'), time('asleep'), time('unexplained sleep', 'unexplained')], chooseThread],
  ].filter(([, { rows }]) => rows.length > 0).map((parts) => new Table(...parts));
}
