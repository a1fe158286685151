// Elements and numbers. Strings only ever become text nodes, so a name cannot become markup.

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function button(label, onclick) {
  return element('button', { type: 'button', onclick }, label);
}

export function code(text) {
  return element('code', { title: text }, fitted(text, 90));
}

function withoutContents(name, [open, close]) {
  let [kept, copied, start, depth] = ['', 0, 0, 0];
  for (let place = 0; place < name.length; ++place) {
    if (name[place] === open && depth++ === 0) start = place + 1;
    if (name[place] !== close || depth === 0 || --depth !== 0 || place - start <= 3) continue;
    kept += `${name.slice(copied, start)}…`;
    copied = place;
  }
  return kept + name.slice(copied);
}

/** Shortens a C++ name, but keeps its member, file and line. Bracketed text is cut first, then the middle. */
export function fitted(name, most) {
  const text = ['[]', '()', '<>'].reduce((rest, brackets) => (rest.length > most ? withoutContents(rest, brackets) : rest), name);
  const head = Math.floor((most - 1) / 3);
  return text.length <= most ? text : `${text.slice(0, head)}…${text.slice(text.length - (most - 1 - head))}`;
}

/** `queue#2` is of the family `queue`. */
export function familyOf(name) {
  return name.replace(/#\d+$/, '');
}

export function number(value) {
  return value.toLocaleString('en-US');
}

export function counted(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? '' : 's'}`;
}

function unitOf(ns) {
  return [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']].find(([size]) => ns >= size * 0.9995) ?? [1, 'ns'];
}

export function duration(ns) {
  const [size, unit] = unitOf(ns);
  return `${number(Number((ns / size).toPrecision(3)))} ${unit}`;
}

/** A point in time, with enough digits to tell it from one `step` away. */
export function instant(ns, step) {
  const [size, unit] = unitOf(ns);
  return `${(ns / size).toFixed(Math.max(0, Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9)))} ${unit}`;
}
