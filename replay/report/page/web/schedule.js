// An explorer's schedule: a column for each thread, and an arrow from each store to the loads that read it.
import { element } from './text.js';

function drawing(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function arrow({ store, load, isAcross, isCause, value }) {
  const right = (box) => box.offsetLeft + box.offsetWidth;
  const middle = (box) => box.offsetTop + box.offsetHeight / 2;
  const leavesRight = store.offsetLeft <= load.offsetLeft;
  const entersRight = store.offsetLeft >= load.offsetLeft;
  const [from, to] = [leavesRight ? right(store) : store.offsetLeft, entersRight ? right(load) : load.offsetLeft];
  const bend = isAcross ? 32 : 22;
  const path = drawing('path', {
    class: `arrow${isAcross ? ' across' : ''}${isCause ? ' cause' : ''}`,
    'marker-end': 'url(#head)',
    d: `M${from} ${middle(store)}C${from + (leavesRight ? bend : -bend)} ${middle(store)} ${to + (entersRight ? bend : -bend)} ${middle(load)} ${to} ${middle(load)}`,
  });
  const place = { x: to + (entersRight ? 6 : -6), y: middle(load) + 18, 'text-anchor': entersRight ? 'start' : 'end' };
  return isCause && value ? [path, drawing('text', place, value)] : [path];
}

/** The threads that the explanation names. If a line describes an atomic access, the matching step is attached. */
function partiesOf(explanation, steps) {
  return [...explanation.matchAll(/^ +thread (\d+) ([^|\n]*)$/gm)].map(([, thread, text]) => {
    const [, verb, value, place] = text.match(/^(stores|reads|still reads) (\S+) \(\w+\) .*? at (\S+:\d+)/) ?? [];
    const hasValue = (comment) => (verb === 'stores' ? ['=', 'now'] : ['->']).some((sign) => comment.replace(',', ' ').includes(`${sign} ${value} `));
    const step = verb && steps.findLast((other) => other.thread === Number(thread) && other.comment.endsWith(place) && hasValue(other.comment));
    return { thread: Number(thread), text, verb, step };
  });
}

/** The store of a read-modify-write is a step of its own in the file, and is drawn with its read. */
function numbered(steps) {
  const lastOf = new Map();
  return steps.map((step, place) => {
    const drawn = step.operation === 'update' && lastOf.has(step.thread) ? lastOf.get(step.thread) : { ...step, number: place + 1 };
    lastOf.set(step.thread, drawn);
    return drawn;
  });
}

function stepBox(step, source, missed) {
  const cut = step.comment.lastIndexOf(' at ');
  const what = (cut < 0 ? step.comment : step.comment.slice(0, cut)) || (step.starts === null ? step.operation : `starts thread ${step.starts}`);
  const notes = [cut < 0 ? '' : step.comment.slice(cut + 4), step.reads === null ? '' : `reads ${source ? `step ${source.number}` : 'the initial value'}`];
  return element('div', { className: 'step' }, element('b', {}, `${step.number} `), what,
    element('div', { className: 'note' }, notes.filter(Boolean).join(', ')),
    missed ? element('div', { className: 'kind' }, `stale: misses step ${missed.number}`) : '');
}

export function schedule({ steps: written, explanation }) {
  const mostCauses = 6;
  const byPlace = numbered(written);
  const steps = [...new Set(byPlace)];
  const sourceOf = (step) => byPlace[step.reads - 1];
  const parties = partiesOf(explanation, steps);
  const failing = parties.filter((party) => !party.verb);
  const threads = [...new Set([...steps, ...failing].map(({ thread }) => thread))].sort((a, b) => a - b);
  const grid = element('div', { className: 'schedule' }, ...threads.map((thread) => element('h2', {}, `thread ${thread}`)));
  grid.style.gridTemplateColumns = `repeat(${threads.length}, minmax(110px, 380px))`;
  const put = (box, thread) => {
    grid.append(box);
    box.style.gridArea = `${grid.childElementCount - threads.length + 1} / ${threads.indexOf(thread) + 1}`;
    return box;
  };
  const stepThat = (verb) => parties.find((party) => party.verb === verb)?.step;
  const [verdict] = explanation.trim().split('\n');
  const putFailure = ({ thread, text }) => put(element('div', { className: 'step failure' }, element('b', {}, verdict), element('div', {}, text)), thread);
  const [, earlierThread, stepsTaken] = explanation.match(/^The first of these came when thread (\d+) had taken ([\d,]+) step/m) ?? [];
  const afterEarlier = stepsTaken && byPlace.filter(({ thread }) => thread === Number(earlierThread))[Number(stepsTaken.replaceAll(',', ''))];
  const boxes = new Map(steps.map((step) => {
    if (step === afterEarlier) putFailure(failing[0]);
    return [step, put(stepBox(step, sourceOf(step), step === stepThat('still reads') && stepThat('stores')), step.thread)];
  }));
  failing.slice(afterEarlier ? 1 : 0).forEach(putFailure);
  const reads = steps.filter(sourceOf);
  const isAcross = (step) => sourceOf(step).thread !== step.thread;
  const causes = new Set([...parties.map((party) => party.step).filter(Boolean),
    ...failing.flatMap(({ thread }) => reads.filter((step) => step.thread === thread && isAcross(step)).slice(-mostCauses))]);
  for (const step of causes) boxes.get(step).classList.add('cause');
  for (const step of reads) boxes.get(sourceOf(step)).classList.add('source');
  const head = drawing('marker', { id: 'head', markerWidth: 8, markerHeight: 8, refX: 8, refY: 4, orient: 'auto', markerUnits: 'userSpaceOnUse' },
    drawing('path', { d: 'M0 0L8 4L0 8Z' }));
  const arrows = grid.appendChild(drawing('svg', {}));
  new ResizeObserver(() => arrows.replaceChildren(head, ...reads.flatMap((step) => arrow({
    store: boxes.get(sourceOf(step)), load: boxes.get(step), isAcross: isAcross(step), isCause: causes.has(step), value: step.comment.match(/-> ([^\s,]+)/)?.[1],
  })))).observe(grid);
  return [
    ...(explanation ? [element('h2', {}, 'What went wrong'), element('pre', {}, explanation)] : []),
    element('h2', {}, 'The execution'),
    element('p', { className: 'note' }, 'An arrow runs from a store to a load that read it: solid between threads, dashed within one.',
      failing.length ? ' The bold ones, with their values, are the last that the failing thread read from others.' : ''),
    grid,
  ];
}
