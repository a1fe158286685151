// Puts the page together from its data.
import { overview } from './overview.js';
import { schedule } from './schedule.js';
import { tables } from './tables.js';
import { counted, duration } from './text.js';
import { Timeline } from './timeline.js';

function replay(data, timeline) {
  const all = tables(data, timeline);
  timeline.searchBox.oninput = () => {
    const query = timeline.searchBox.value.trim().toLowerCase();
    for (const part of [timeline, ...all]) part.search(query);
  };
  const choose = (row) => all.find((table) => table.lines.has(row)).choose(row);
  return [...overview(data, timeline, choose), timeline.section, ...all.map((table) => table.section)];
}

function start(data) {
  const byId = (id) => document.getElementById(id);
  const timeline = data.steps ? null : new Timeline(data);
  document.title = `${data.file} - Ringside`;
  byId('title').textContent = data.file;
  byId('subtitle').textContent = timeline ? `${counted(data.events, 'event')} over ${duration(data.length)}; ${data.verdict}`
    : `${data.check}: ${data.verdict.replaceAll('_', ' ')}, in ${counted(data.steps.length, 'step')}`;
  byId('main').replaceChildren(...(timeline ? replay(data, timeline) : schedule(data)));

  const setDark = (isDark) => {
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
    timeline?.restyle();
  };
  const preference = matchMedia('(prefers-color-scheme: dark)');
  preference.onchange = () => setDark(preference.matches);
  preference.onchange();
  byId('theme').onclick = () => setDark(document.documentElement.dataset.theme !== 'dark');
}

start(JSON.parse(document.getElementById('data').textContent));
