// Puts the page together from its data.
import { huntedFailure, suiteIndex } from './hunt.js';
import { overview } from './overview.js';
import { schedule } from './schedule.js';
import { tables } from './tables.js';
import { counted, duration } from './text.js';
import { Timeline } from './timeline.js';

function replay(data, timeline) {
  const all = tables(data, timeline);
  timeline.searchBox.oninput = () => {
    const query = timeline.searchBox.value.trim().toLowerCase();
    // Keep the page's height, or it would scroll as rows are hidden and move the search box.
    document.body.style.minHeight = query ? `${scrollY + innerHeight}px` : '';
    for (const part of [timeline, ...all]) part.search(query);
    const isFound = !query || timeline.view.rows.length > 0 || all.some((table) => !table.section.hidden);
    timeline.noMatch.textContent = isFound ? '' : `Nothing matches “${timeline.searchBox.value.trim()}”.`;
  };
  const choose = (row, kinds) => all.find((table) => table.lines.has(row)).choose(row, kinds);
  return [...overview(data, timeline, choose), timeline.section, ...all.map((table) => table.section)];
}

/** The subtitle, and then the parts of the page. */
function contentsOf(data, timeline) {
  if (timeline) return [`${counted(data.events, 'event')} over ${duration(data.length)}; ${data.verdict}`, ...replay(data, timeline)];
  if (data.tests) return [data.totals, ...suiteIndex(data)];
  if (data.story) return [`a hunted failure, with ${counted(data.preemptions, 'preemption')}`, ...huntedFailure(data)];
  return [`${data.check}: ${data.verdict.replaceAll('_', ' ')}, in ${counted(data.steps.length, 'step')}`, ...schedule(data)];
}

function start(data) {
  const byId = (id) => document.getElementById(id);
  const timeline = data.timeline ? new Timeline(data) : null;
  const [subtitle, ...parts] = contentsOf(data, timeline);
  document.title = `${data.file} - Ringside`;
  byId('title').textContent = data.file;
  byId('subtitle').textContent = subtitle;
  byId('main').replaceChildren(...parts);

  const setDark = (isDark) => {
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
    timeline?.restyle();
  };
  const preference = matchMedia('(prefers-color-scheme: dark)');
  preference.onchange = () => setDark(preference.matches);
  preference.onchange();
  byId('theme').onclick = () => {
    preference.onchange = null;
    setDark(document.documentElement.dataset.theme !== 'dark');
  };
}

start(JSON.parse(document.getElementById('data').textContent));
