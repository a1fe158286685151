// The top of the page: the findings and what costs most, in words.
import { button, code, counted, duration, element, number } from './text.js';

function bold(ns) {
  return element('b', {}, duration(ns));
}

function lockSentence(lock, endsEarly) {
  const words = [code(lock.name), lock.locks > 1 ? ` (${counted(lock.locks, 'lock')})` : '', ' kept threads waiting for ', bold(lock.lost), '. ',
    lock.openWaits ? `${counted(lock.openWaits, 'wait')} ${endsEarly ? 'had not ended by the end of the range' : 'never ended'}. ` : '',
    lock.contended ? `${number(lock.contended)} of ${counted(lock.obtains, 'acquisition')} had to wait. ` : '',
    lock.waits.count ? `The longest wait${lock.openWaits ? ' that ended' : ''} took ${duration(lock.waits.longest)}. ` : ''];
  if (lock.members[0]?.lost) words.push(code(lock.members[0].name), ` cost most of them: ${duration(lock.members[0].lost)}. `);
  if (lock.waiter || lock.holder) {
    words.push('The most was lost', ...(lock.waiter ? [' at ', code(lock.waiter)] : []), ...(lock.holder ? [' behind ', code(lock.holder)] : []), '. ');
  }
  const offCpu = Math.round((100 * lock.holderOffCpu) / lock.lost);
  if (offCpu >= 10) words.push(`For ${offCpu}% of that time the holder was not running.`);
  return words;
}

/** Each entry is [table row, sentence, optionally the kinds of span that it is about]. */
function costs(data) {
  const most = (rows, cost, words, kinds) => rows.filter(cost).sort((a, b) => cost(b) - cost(a)).slice(0, 1).map((row) => [row, words(row), kinds]);
  const forCpu = (thread) => thread.preempted + thread.woken;
  return [
    ...data.locks.rows.filter((lock) => lock.lost > 0).slice(0, 3).map((lock) => [lock, lockSentence(lock, data.endsEarly)]),
    ...most(data.conditions.rows, (row) => row.isFutex && row.asleep, (futex) => ['Threads slept for ', bold(futex.asleep), ' on the futex ',
      code(futex.name), ...(futex.waker ? [', woken at ', code(futex.waker)] : []), '.']),
    ...most(data.scopes.rows, (scope) => scope.self, (scope) => [code(scope.name), ' has the most time outside its inner scopes: ', bold(scope.self),
      ` in ${counted(scope.lengths.count, 'call')}.`]),
    ...most(data.scopes.rows, (scope) => scope.isWorst, () => [data.worstInstance], ['ended']),
    ...most(data.scopes.rows, (scope) => scope.longestBegun > scope.lengths.longest && scope.longestBegun, (scope) => [code(scope.name),
      ' had not ended after ', bold(scope.longestBegun), '.']),
    ...most(data.threads.rows, forCpu, (thread) => [code(thread.name), ' waited most for a CPU: ', bold(forCpu(thread)), '.'], ['preempted', 'woken']),
    ...most(data.threads.rows, (thread) => thread.io, (thread) => [code(thread.name), ' waited most for I/O: ', bold(thread.io), '.'], ['io']),
    ...most(data.threads.rows, (thread) => thread.ran, (thread) => [code(thread.name), ' ran most: ', bold(thread.ran), '.'], ['running']),
  ];
}

function findingItem(finding, timeline) {
  const show = 'time' in finding && timeline.rows.length > 0 ? button('Show', () => timeline.showFinding(finding)) : '';
  const kind = element('b', { className: 'kind' }, finding.kind.replaceAll('_', ' '));
  if (!finding.steps) return element('li', {}, kind, `: ${finding.message}`, show);
  return element('li', {}, kind, finding.kind === 'deadlock' ? ':' : ': these orders could deadlock:', show,
    element('ol', {}, ...finding.steps.map((step) => element('li', {}, step.text))));
}

export function overview(data, timeline, choose) {
  const parts = data.caveats.map((caveat) => element('p', { className: 'kind' }, caveat));
  if (data.failures.total > 0) {
    parts.push(element('h2', {}, 'Failed checks'), element('ul', { className: 'findings' }, ...data.failures.rows.map((failure) => element('li', {},
      element('b', { className: 'kind' }, failure.kind), `${failure.line ? ` at line ${failure.line}` : ''}: ${failure.message}`))));
  }
  const { rows, total } = data.findings;
  if (total > 0) {
    parts.push(element('h2', {}, total > rows.length ? `The first ${rows.length} of ${number(total)} findings` : 'Findings'),
      element('ul', { className: 'findings' }, ...rows.map((finding) => findingItem(finding, timeline))));
  }
  const items = costs(data).map(([row, words, kinds]) => element('li', {}, ...words, button('Show', () => choose(row, kinds))));
  if (data.locks.total > 0 && !data.locks.rows.some((lock) => lock.lost > 0)) {
    items.push(element('li', {}, data.isFiltered ? 'The chosen threads lost no time to the chosen locks.' : 'No thread had to wait for a lock.'));
  }
  if (items.length > 0) parts.push(element('h2', {}, 'What costs most'), element('ul', { id: 'costs' }, ...items));
  if (data.scriptResults) parts.push(element('h2', {}, 'What its steps gave'), element('pre', { id: 'steps' }, data.scriptResults.trim()));
  if (timeline.rows.length === 0) parts.push(element('p', { className: 'note' }, 'There is no timeline, since no thread ran, slept, or used a lock or a scope.'));
  return parts;
}
