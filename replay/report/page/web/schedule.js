// An explorer's schedule: a column for each thread, and an arrow from each store to the loads that read it.
import { element } from './text.js';

function drawing(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function arrow(store, load, isAcross) {
  const right = (box) => box.offsetLeft + box.offsetWidth;
  const middle = (box) => box.offsetTop + box.offsetHeight / 2;
  const leavesRight = store.offsetLeft <= load.offsetLeft;
  const entersRight = store.offsetLeft >= load.offsetLeft;
  const [from, to] = [leavesRight ? right(store) : store.offsetLeft, entersRight ? right(load) : load.offsetLeft];
  const bend = isAcross ? 44 : 26;
  return drawing('path', {
    class: isAcross ? 'arrow across' : 'arrow',
    'marker-end': 'url(#head)',
    d: `M${from} ${middle(store)}C${from + (leavesRight ? bend : -bend)} ${middle(store)} ${to + (entersRight ? bend : -bend)} ${middle(load)} ${to} ${middle(load)}`,
  });
}

function stepBox(step, place) {
  const cut = step.comment.lastIndexOf(' at ');
  const what = (cut < 0 ? step.comment : step.comment.slice(0, cut)) || (step.starts === null ? step.operation : `starts thread ${step.starts}`);
  const notes = [cut < 0 ? '' : step.comment.slice(cut + 4), step.reads === null ? '' : `reads ${step.reads ? `step ${step.reads}` : 'the initial value'}`];
  return element('div', { className: 'step' }, element('b', {}, `${place + 1} `), what,
    element('div', { className: 'note' }, notes.filter(Boolean).join(', ')));
}

export function schedule({ steps, explanation }) {
  const threads = [...new Set(steps.map((step) => step.thread))].sort((a, b) => a - b);
  const grid = element('div', { className: 'schedule' }, ...threads.map((thread) => element('h2', {}, `thread ${thread}`)));
  const lastBoxes = new Map();
  // The store of a read-modify-write is a step of its own in the file, and shares its read's box here.
  const boxes = steps.map((step, place) => {
    if (step.operation === 'update' && lastBoxes.has(step.thread)) return lastBoxes.get(step.thread);
    const box = grid.appendChild(stepBox(step, place));
    box.style.gridArea = `${grid.childElementCount - threads.length + 1} / ${threads.indexOf(step.thread) + 1}`;
    lastBoxes.set(step.thread, box);
    return box;
  });
  const head = drawing('marker', { id: 'head', markerWidth: 6, markerHeight: 6, refX: 6, refY: 3, orient: 'auto' }, drawing('path', { d: 'M0 0L6 3L0 6Z' }));
  const arrows = grid.appendChild(drawing('svg', {}));
  const reads = [...steps.keys()].filter((place) => boxes[steps[place].reads - 1]);
  for (const place of reads) boxes[steps[place].reads - 1].classList.add('source');
  new ResizeObserver(() => arrows.replaceChildren(head, ...reads.map((place) => {
    const source = steps[place].reads - 1;
    return arrow(boxes[source], boxes[place], steps[source].thread !== steps[place].thread);
  }))).observe(grid);
  return [
    ...(explanation ? [element('h2', {}, 'What went wrong'), element('pre', {}, explanation)] : []),
    element('h2', {}, 'The execution'),
    element('p', { className: 'note' }, 'An arrow runs from a store to a load that read it: solid between threads, dashed within one.'),
    grid,
  ];
}
