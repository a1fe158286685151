// The top of the page: the findings and the dearest locks, in words.
import { button, counted, duration, element, number } from './text.js';

function code(text) {
  return element('code', {}, text);
}

function lockSentence(lock, blame) {
  const words = [code(lock.name), ' kept threads waiting for ', element('b', {}, duration(lock.lost)), '. ',
    lock.neverEnded ? `${counted(lock.neverEnded, 'wait')} never ended. ` : '',
    lock.contended ? `${number(lock.contended)} of its ${number(lock.obtains)} acquisitions had to wait. ` : '',
    lock.waits.count ? `The longest wait${lock.neverEnded ? ' that ended' : ''} took ${duration(lock.waits.longest)}. ` : ''];
  const worst = blame.rows.find((row) => row.lock === lock.family);
  if (worst) words.push('The most was lost at ', code(worst.waiter), ' behind ', code(worst.holder), '. ');
  const offCpu = Math.round((100 * lock.holderOffCpu) / lock.lost);
  if (offCpu >= 10) words.push(`For ${offCpu}% of that time the holder was not running.`);
  return element('li', {}, ...words);
}

export function overview(data, timeline) {
  const parts = [];
  if (data.dropped + data.gaps > 0) {
    parts.push(element('p', { className: 'kind' }, `Not everything was recorded (${number(data.dropped)} dropped), and the figures cover what was.`));
  }
  if (data.failures.total > 0) {
    parts.push(element('h2', {}, 'Failed checks'), element('ul', { className: 'findings' }, ...data.failures.rows.map((failure) => element('li', {},
      element('b', { className: 'kind' }, failure.kind), `${failure.line ? ` at line ${failure.line}` : ''}: ${failure.message}`))));
  }
  const { rows, total } = data.findings;
  if (total > 0) {
    parts.push(element('h2', {}, total > rows.length ? `The first ${rows.length} of ${number(total)} findings` : 'Findings'),
      element('ul', { className: 'findings' }, ...rows.map((finding) => element('li', {},
        element('b', { className: 'kind' }, finding.kind.replaceAll('_', ' ')), `: ${finding.message}`,
        'time' in finding ? button('Show', () => timeline.showPlace(finding.time, finding.thread)) : ''))));
  }
  const dearest = data.locks.rows.filter((lock) => lock.lost > 0).slice(0, 3);
  if (data.locks.total > 0) {
    parts.push(element('h2', {}, 'What costs most'), dearest.length === 0
      ? element('p', {}, data.isFiltered ? 'The chosen threads lost no time to the chosen locks.' : 'No thread had to wait for a lock.')
      : element('ul', {}, ...dearest.map((lock) => lockSentence(lock, data.blame))));
  }
  return parts;
}
