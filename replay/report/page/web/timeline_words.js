// The timeline in words.
import { counted, duration, instant, number } from './text.js';

const at = (site) => (site ? ` at ${site}` : '');

function waitText(wait, length, endsEarly) {
  const ending = endsEarly ? ', and was still waiting at the end of the range' : ', and never got it';
  const share = wait.share < 100 ? ` for ${wait.share || 'under 1'}% of the wait` : '';
  const handOffs = wait.handOffs ? `; the lock changed hands ${wait.handOffs === 1 ? 'once' : `${number(wait.handOffs)} times`}` : '';
  const free = wait.freeShare >= 10 ? `; for ${wait.freeShare}% it was free` : '';
  const holder = wait.holder === '' ? 'no thread is seen to hold it' : `held by ${wait.holder}${at(wait.holderSite)}${share}${handOffs}${free}`;
  return `waited ${length} for ${wait.name}${at(wait.site)}${wait.isOpen ? ending : ''}\n${holder}`;
}

export function describe(item, endsEarly) {
  const length = duration(item.to - item.from);
  const lines = {
    summary: () => `${counted(item.count, 'short span')}, summarised, cover ${item.covered}% of these ${length}${item.waited ? `; waits cover ${item.waited}%` : ''}`,
    waiting: () => waitText(item, length, endsEarly),
    holding: () => `held ${item.name} for ${length}${at(item.site)}`,
    blocking: () => `held ${item.name}${at(item.site)}, and kept others waiting for ${length}`,
    asleep: () => `slept ${length} on ${item.name}${at(item.site)}`,
    running: () => `ran for ${length} on ${item.name}`,
    off_cpu: () => `off the CPU for ${length}: ${item.name}`,
    preempted: () => `waited ${length} for a CPU: ${item.name}`,
    woken: () => `waited ${length} for a CPU after it was woken`,
    io: () => `waited ${length} for I/O`,
    fiber: () => `hosted fiber ${item.name} for ${length}`,
    scope: () => `${item.name}, for ${length}`,
  };
  return `${item.row.thread.title}, from ${instant(item.from, (item.to - item.from) / 10)}\n${lines[item.kind]()}`;
}

export function whatIsSummarised({ summarisedSpans: spans, summarisedWaits: waits, bucketWidth, threadsLeftOut }) {
  const parts = [[spans, 'span'], [waits, 'contended wait']].filter(([part]) => part.count > 0)
    .map(([part, noun]) => `${counted(part.count, noun)} of up to ${duration(part.longest)}`);
  return [
    parts.length ? `Summarised as grey bars of ${duration(bucketWidth)}: ${parts.join(' and ')}. ${waits.count ? 'The longest of both are' : 'Every contended wait, and the longest spans, are'} exact.` : 'Every span is exact.',
    threadsLeftOut ? `The ${number(threadsLeftOut)} threads that blocked, waited and ran least are left out.` : '',
    parts.length || threadsLeftOut ? 'For more detail, filter the report by time, thread or lock.' : '',
  ].join(' ');
}
