// Puts the page together from its data.
import { overview } from './overview.js';
import { schedule } from './schedule.js';
import { tables } from './tables.js';
import { counted, duration } from './text.js';
import { Timeline } from './timeline.js';

function start(data) {
  const byId = (id) => document.getElementById(id);
  const timeline = data.steps ? null : new Timeline(data);
  document.title = `${data.file} - Ringside`;
  byId('title').textContent = data.file;
  byId('subtitle').textContent = timeline ? `${counted(data.events, 'event')} over ${duration(data.length)}; ${data.verdict}`
    : `${data.check}: ${data.verdict.replaceAll('_', ' ')}, in ${counted(data.steps.length, 'step')}`;
  byId('main').replaceChildren(...(timeline ? [...overview(data, timeline), ...timeline.parts, ...tables(data)] : schedule(data)));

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
