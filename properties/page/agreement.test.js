// For every fixture: each figure in the page's tables against `replay --json`, and each link against what it shows.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';

import { isInWindow, reportOn, textOf } from './browser.js';
import { duration, number } from './page/text.js';
import { fixture, jsonOf } from './ringside.js';

const logs = ['clock', 'foreign', 'formats', 'gaps', 'locks', 'recorded', 'ring', 'sched']
  .flatMap((folder) => readdirSync(fixture(folder)).filter((name) => !name.endsWith('.md')).map((name) => `${folder}/${name}`));

const time = (ns) => (ns ? duration(ns) : '');
const count = (value) => (value ? number(value) : '');
const sum = (values) => values.reduce((a, b) => a + b, 0);
const offCpu = (row, ...classes) => sum(Object.values(row.off_cpu).filter((part) => classes.includes(part.class)).map((part) => part.ns));
const allOffCpu = (row) => sum(Object.values(row.off_cpu).map((part) => part.ns));
const spread = (prefix, { median_ns: median, p99_ns: p99, max_ns: longest }) => ({
  [`${prefix}median`]: time(median), [`${prefix}p99`]: time(p99), [`${prefix}longest`]: time(longest),
});

/** By table, the rows that the JSON leads one to expect. A column that is given as undefined has a check of its own. */
function expectedOf(json) {
  return {
    Locks: json.families.map((family) => ({
      locks: count(family.locks > 1 ? family.locks : 0), 'time lost': time(family.lost_ns), acquisitions: count(family.obtains),
      'had to wait': count(family.contended_obtains), ...spread('wait ', family.contended_waits), ...spread('hold ', family.holds),
      'holder off CPU': time(family.holder_preempted_ns + family.holder_asleep_ns),
    })),
    'Who made whom wait': json.families.flatMap((family) => family.blame.map((blame) => ({ 'time lost': time(blame.ns) }))),
    'Conditions, semaphores and futexes': json.condition_families.map((family) => ({
      asleep: time(family.sleeps.total_ns + family.open_ns), sleeps: count(family.sleeps.count), ...spread('', family.sleeps), signals: count(family.notifies),
    })),
    Scopes: json.scopes.map((scope) => ({
      count: count(scope.count), unfinished: count(scope.open), total: time(scope.total_ns), 'own time': time(scope.self_ns), ...spread('', scope),
      'lock wait': time(scope.lock_wait_ns), preempted: time(offCpu(scope, 'preempted')), 'I/O': time(offCpu(scope, 'io')),
      asleep: time(allOffCpu(scope) - offCpu(scope, 'preempted', 'io')),
    })),
    'Call tree': json.calls.some((call) => call.parent !== null)
      ? json.calls.map((call) => ({ count: count(call.count), total: time(call.total_ns), 'own time': time(call.self_ns), longest: time(call.max_ns) })) : [],
  };
}

/** The figures of each table, as objects by heading. */
const tablesOf = (page) => page.evaluate(() => Object.fromEntries([...document.querySelectorAll('table')].map((table) => {
  const heads = [...table.tHead.rows[0].cells];
  return [table.ariaLabel, [...table.tBodies[0].rows].map((row) => Object.fromEntries(heads
    .map((head, place) => [head.textContent, row.cells[place].textContent]).filter(([, text], place) => text && heads[place].className !== 'text')))];
})));

const comparable = (rows) => rows.map((row) => JSON.stringify(Object.entries(row).filter(([, text]) => text).sort())).sort();

/** The page splits a wait at its wake-up, and the JSON does not. */
function checkThreads(json, data, rows) {
  const key = (...figures) => figures.join(' ');
  assert.deepEqual(data.map((thread) => key(thread.ran, thread.preempted)).sort(),
    json.sched.threads.map((thread) => key(thread.run_ns, offCpu(thread, 'preempted'))).sort());
  for (const [place, thread] of data.entries()) {
    const isSame = (other) => other.run_ns === thread.ran && thread.woken <= other.runnable_ns && thread.io <= offCpu(other, 'io')
      && other.wait_ns >= thread.preempted + thread.io + thread.asleep && other.wait_ns <= thread.preempted + thread.io + thread.asleep + thread.woken
      && (other.unexplained_sleep_ns ?? 0) === thread.unexplained;
    assert.ok(json.sched.threads.some(isSame), thread.name);
    assert.deepEqual(comparable([rows[place]]), comparable([{
      ran: time(thread.ran), runs: count(thread.runs), 'waited for a CPU': time(thread.preempted + thread.woken), 'of that, after a wake-up': time(thread.woken),
      'I/O': time(thread.io), asleep: time(thread.asleep), 'unexplained sleep': time(thread.unexplained),
    }]));
  }
}

/** What a sentence's button must lead to. */
const destinations = [
  [/kept threads waiting/, /waited .* for /], [/on the futex/, /slept /], [/waited most for a CPU/, /for a CPU/], [/waited most for I\/O/, /for I\/O/],
  [/ran most/, /ran for/], [/has the most time|had not ended|^The slowest/, /, for /],
];

async function checkLinks(page) {
  for (const item of await page.locator('#costs li:has(button)').all()) {
    const sentence = await item.textContent();
    await item.getByRole('button').press('Enter');
    const chosen = await textOf(page, '#chosen');
    assert.match(chosen, destinations.find(([words]) => words.test(sentence))[1], sentence);
    const [name] = await item.locator('code').evaluateAll((nodes) => nodes.map((node) => node.title));
    assert.ok(chosen.includes(name ?? ''), `${sentence} led to ${chosen}`);
    assert.ok(await isInWindow(page, '#timeline'), sentence);
  }
  for (const show of (await page.locator('.findings button').all()).slice(0, 5)) {
    await show.press('Enter');
    assert.match(await textOf(page, '#chosen'), /^The finding is at/);
    assert.doesNotMatch(await textOf(page, '#shown'), /^0 /);
    assert.ok(await isInWindow(page, '#timeline'));
  }
  // In the page, since a fixture may have hundreds of rows.
  const strays = await page.evaluate(() => [...document.querySelectorAll('main > section > .table tbody tr')].flatMap((row) => {
    row.click();
    const chosen = document.getElementById('chosen').textContent;
    const name = row.querySelector('.text').title;
    return chosen.includes(name) || /does not show/.test(chosen) ? [] : [`${name} led to ${chosen}`];
  }));
  assert.deepEqual(strays, []);
}

for (const name of logs) {
  const json = jsonOf(fixture(name));
  if (json === null) continue;
  test(name, async () => {
    const page = await reportOn(fixture(name));
    const tables = await tablesOf(page);
    for (const [table, rows] of Object.entries(expectedOf(json))) assert.deepEqual(comparable(tables[table] ?? []), comparable(rows), table);
    checkThreads(json, JSON.parse(await textOf(page, '#data')).threads.rows, tables.Threads);
    assert.notEqual((await page.locator('main').innerText()).trim(), '');
    await checkLinks(page);
  });
}
