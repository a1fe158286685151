// What is shown under the timeline for the chosen row of a table.
import { button, counted, duration, element, fitted, instant, number } from './text.js';

function figure(className, caption, ...content) {
  return element('figure', { className }, element('figcaption', {}, caption), ...content);
}

export function histogram(noun, { histogram: counts, count }, className = '') {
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
  return count === 0 ? '' : figure(className, `${counted(count, noun)}, on logarithmic axes`, element('div', { className: 'bars' }, ...bars));
}

export function stack(caption, frames) {
  return frames.length === 0 ? '' : figure('stack', caption, element('ol', {}, ...frames.map((frame) => element('li', {}, frame))));
}

/** A scope's instances over the whole log: a bar for the longest instance in each slice of time. */
export function strip(scope, data, show) {
  const bars = [];
  for (let place = 0; place < scope.strip.length; place += 3) {
    const [thread, from, length] = scope.strip.slice(place, place + 3);
    const title = `${duration(length)} at ${instant(from, length / 10)}`;
    const bar = Object.assign(button('', () => show({ thread, from, length })), { title, ariaLabel: title, tabIndex: place === 0 ? 0 : -1 });
    bar.style.left = `${(99.5 * (from - data.offset)) / Math.max(data.length, 1)}%`;
    bar.style.height = `${Math.min((100 * length) / Math.max(scope.lengths.longest, 1), 100)}%`;
    bars.push(bar);
  }
  const onkeydown = (event) => bars[bars.indexOf(event.target) + { ArrowLeft: -1, ArrowRight: 1 }[event.key]]?.focus();
  return figure('wide', `Its calls over time, up to ${duration(scope.lengths.longest)}`, element('div', { className: 'strip', onkeydown }, ...bars));
}

export function longestInstances(scope, titleOf, show) {
  const items = scope.longest.map((instance) => element('li', {}, button(duration(instance.length), () => show(instance)),
    ` on ${fitted(titleOf(instance.thread), 60)} at ${instant(instance.from, instance.length / 10)}${instance.causes ? `: ${instance.causes}` : ''}`));
  return items.length === 0 ? '' : figure('instances', 'The longest', element('ol', {}, ...items));
}
