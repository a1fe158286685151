// The mouse and the keyboard on the timeline.
import { labelWidth } from './timeline_paint.js';

function itemAt(view, { offsetX, offsetY }) {
  const row = view.rowAt(offsetY);
  const find = (track, slack) => track.at(view.timeAt(offsetX), slack * view.pixel);
  return row && !row.isHeading && offsetX >= labelWidth ? find(row.waits, 1) ?? find(row.spans, 2) ?? find(row.buckets, 0) : undefined;
}

function hover(timeline, event) {
  const { view, tooltip } = timeline;
  const item = itemAt(view, event);
  const text = item ? timeline.describe(item) : event.offsetX < labelWidth && view.rowAt(event.offsetY)?.caption;
  Object.assign(tooltip, { hidden: !text, textContent: text || '' });
  const below = event.clientY + 16 + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - 560), 0)}px`;
  tooltip.style.top = `${below ? event.clientY + 16 : event.clientY - 8 - tooltip.offsetHeight}px`;
}

export function listenToMouse(timeline) {
  const { view, tooltip } = timeline;
  const { canvas } = view;
  let [last, dragged] = [null, 0];
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    [last, dragged] = [event, 0];
  };
  canvas.onclick = (event) => dragged < 4 && timeline.select(itemAt(view, event));
  canvas.onpointerleave = () => { tooltip.hidden = true; };
  canvas.onpointermove = (event) => {
    if (!canvas.hasPointerCapture(event.pointerId)) return hover(timeline, event);
    const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
    [last, dragged, tooltip.hidden] = [event, dragged + Math.abs(right) + Math.abs(down), true];
    view.scroller.scrollTop -= down;
    return view.pan(-right);
  };
  canvas.addEventListener('wheel', (event) => {
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    tooltip.hidden = true;
    if (!isSideways && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    if (isSideways) view.pan(event.deltaX * scale);
    else view.zoom(Math.exp((event.deltaY * scale) / 300), view.timeAt(event.offsetX));
  }, { passive: false });
}

export function listenToKeys(timeline) {
  const { view } = timeline;
  const sideways = (direction) => () => (view.chosen?.row ? timeline.selectAlong(direction) : view.pan(120 * direction));
  const [zoomIn, zoomOut] = [() => view.zoom(0.6), () => view.zoom(1 / 0.6)];
  const anywhere = {
    w: zoomIn, '+': zoomIn, '=': zoomIn, s: zoomOut, '-': zoomOut, a: () => view.pan(-120), d: () => view.pan(120),
    n: () => timeline.step(1), p: () => timeline.step(-1), 0: () => timeline.showAll(), '/': () => timeline.startSearch(),
  };
  const onCanvas = {
    ...anywhere, arrowleft: sideways(-1), arrowright: sideways(1), arrowup: () => timeline.selectAcross(-1), arrowdown: () => timeline.selectAcross(1),
    enter: () => timeline.step(timeline.direction), escape: () => timeline.leave(),
  };
  addEventListener('keydown', (event) => {
    const action = (event.target === view.canvas ? onCanvas : anywhere)[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.matches('input, select')) return;
    event.preventDefault();
    timeline.tooltip.hidden = true;
    action();
  });
}
