// What the report says and draws.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { picture, press, reportOn, tableOf, textOf, tooltipsOf } from './browser.js';
import { fixture, logOf } from './ringside.js';

test('a wait names its holder and both sites', async () => {
  const page = await reportOn(fixture('locks/who-made-whom-wait.replay'));
  assert.match(await textOf(page, '#costs'), /m kept threads waiting for 200 ns.*at put behind flush/);
  assert.match(await tooltipsOf(page), /waited 95 ns for m at put\nheld by A at flush/);
});

test('a wait names the thread that held the lock for most of it', async () => {
  const page = await reportOn(logOf(['0 A obtain m at=brief', '0 W wait m', '10 A release m', '10 B obtain m at=long', '100 B release m', '100 W obtain m']));
  await press(page, 'Longest wait');
  assert.match(await textOf(page, '#chosen'), /held by B at long for 90% of the wait; the lock changed hands once/);
});

test('the time for which a lock was free is no holder’s', async () => {
  const page = await reportOn(logOf(['0 A obtain m at=long', '0 W wait m', '20 A release m', '20 B obtain m at=brief', '25 B release m', '100 W obtain m']));
  await press(page, 'Longest wait');
  assert.match(await textOf(page, '#chosen'), /held by A at long for 20% of the wait; .*; for 75% it was free/);
});

test('a template keeps its member, and a scope that never ended is named', async () => {
  const name = `void World<T>::update(const ${'Long'.repeat(9)}&) [with T = ${'Type'.repeat(9)}]`;
  const page = await reportOn(logOf([`0 A begin "${name}"`, '10 A end', '10 A begin stuck', '900 B obtain m']));
  assert.match(await tableOf(page, 'Scopes').textContent(), /void World<T>::update\(…\) \[…\]/);
  assert.match(await textOf(page, '#costs'), /stuck had not ended after 890 ns/);
});

test('a headline gives the sites of what it names', async () => {
  const contend = (time, lock, length) => [`${time} A obtain ${lock} at=hold${length}`, `${time} B wait ${lock} at=want${length}`,
    `${time + length} A release ${lock}`, `${time + length} B cancel ${lock}`];
  const log = logOf([...contend(0, 'queue#1', 30), ...contend(100, 'queue#2', 50)]);
  assert.match(await textOf(await reportOn(log, { filter: ['--lock', 'queue#1'] }), '#costs'), /queue#1 kept .* 30 ns.* at want30 behind hold30/);
  const page = await reportOn(log);
  assert.match(await textOf(page, '#costs'), /queue \(2 locks\) kept .* 80 ns/);
  await tableOf(page, 'Locks').getByRole('cell', { name: 'queue', exact: true }).click();
  assert.match(await tableOf(page, 'Its locks').textContent(), /queue#2.*hold50want50queue#1.*hold30want30/);
});

test('a filter changes what is said of open waits and of counts', async () => {
  const log = logOf(['0 A obtain m', '10 B wait m', '100 A release m', '100 B obtain m', '110 B release m', '120 A obtain m', '130 A release m']);
  const cut = await reportOn(log, { filter: ['--to', '50ns'] });
  await press(cut, 'Longest wait');
  assert.match(await textOf(cut, '#chosen'), /still waiting at the end of the range/);
  assert.doesNotMatch(await textOf(cut, 'main'), /never/);
  assert.match(await textOf(await reportOn(log, { filter: ['--thread', 'B'] }), '#costs'), /1 of 1 acquisition had to wait/);
});

test('a log with no locks opens with what costs most, and tells I/O from sleep', async () => {
  const page = await reportOn(logOf(['0 0 switch 7 cpu=0', '0 7 begin load', '10 7 switch 0 cpu=0 reason=io', '90 0 switch 7 cpu=0', '95 7 end', '100 7 switch 0 cpu=0']));
  assert.match(await textOf(page, '#costs'), /load has the most time.*7 waited most for I\/O: 80 ns.*7 ran most: 20 ns/);
  assert.match(await tooltipsOf(page), /waited 80 ns for I\/O/);
});

test('a long name keeps its member, file and line', async () => {
  const name = `engine::${'Container<Allocator<Widget>>::'.repeat(9)}flush@store.cpp:41`;
  const page = await reportOn(logOf([`0 A obtain m at=${name}`, '1 B wait m', '9 A release m']));
  assert.match(await textOf(page, '#costs'), /engine::[^ ]*…[^ ]*flush@store.cpp:41/);
  assert.match(await tableOf(page, 'Who made whom wait').textContent(), /engine::[^ ]*…[^ ]*flush@store.cpp:41/);
});

test('sorts a table both ways, and shows the histograms of a chosen lock', async () => {
  const page = await reportOn(logOf(['0 A obtain b', '1 B wait b', '900 A release b', '900 A obtain a', '905 A release a', '905 A obtain c', '5000 A release c']));
  const table = tableOf(page, 'Locks');
  for (const [heading, order] of [['lock', 'abc'], ['lock', 'cba'], ['hold longest', 'cba'], ['hold longest', 'abc'], ['time lost', 'bca']]) {
    await table.getByRole('button', { name: new RegExp(`^${heading}`) }).click();
    assert.equal((await table.locator('td:first-child').allTextContents()).join(''), order, heading);
  }
  await table.getByRole('cell', { name: 'c', exact: true }).click();
  assert.equal(await page.locator('figcaption').textContent(), '1 hold, on logarithmic axes');
});

test('the button changes between light and dark', async () => {
  const page = await reportOn(fixture('recorded/pigz.ringside'));
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await picture(page);
  assert.equal(await paper(), 'rgb(255, 255, 255)');
  await page.locator('#theme').click();
  assert.equal(await paper(), 'rgb(20, 24, 31)');
  assert.notEqual(await picture(page), light);
});

// Playwright cannot set Firefox's colour scheme.
test('follows a dark system', { skip: process.env.RINGSIDE_BROWSER.includes('firefox') }, async () => {
  const page = await reportOn(fixture('recorded/pigz.ringside'));
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.locator('[data-theme=dark]').waitFor();
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), 'rgb(20, 24, 31)');
});

test('names stay text', async () => {
  const name = '"</script><img/src=x><!--&amp;"';
  const page = await reportOn(logOf([`0 ${name} begin ${name}`, `0 ${name} obtain ${name} at=${name}`, `1 B wait ${name}`, `9 B obtain ${name}`, `9 ${name} end`]));
  assert.ok((await tooltipsOf(page)).includes('held by </script><img/src=x><!--&amp; at'));
  assert.equal(await page.locator('img').count(), 0);
});

test('a long log is summarised, says so, and keeps its worst wait exact', async () => {
  const turn = (time, hold) => `${time} A obtain m\n${time + 1} B wait m\n${time + hold} A release m\n${time + hold} B obtain m\n${time + hold + 5} B release m`;
  const page = await reportOn(logOf(Array.from({ length: 400_000 }, (_, place) => turn(place * 1000, place === 123_456 ? 988 : 10 + (place % 500)))));
  assert.ok(page.bytes < 20e6);
  assert.match(await page.locator('#summarised').textContent(), /Summarised .* spans of up to .* contended waits of up to/);
  await page.getByRole('button', { name: 'Longest wait' }).click();
  assert.match(await page.locator('#chosen').textContent(), /from 123\.456\d* ms: waited 987 ns/);
});

test('zoomed out, a thread that seldom waits does not look like one that always does', async () => {
  const redOf = async (length) => {
    const turn = (time) => `${time} A obtain m\n${time} B wait m\n${time + length} A release m\n${time + length} B cancel m`;
    const page = await reportOn(logOf(Array.from({ length: 61_000 }, (_, place) => turn(place * 1000))));
    assert.ok(await page.getByRole('button', { name: 'Longest wait' }).isEnabled());
    await picture(page);
    return page.evaluate(() => {
      const canvas = document.getElementById('timeline');
      const { data } = canvas.getContext('2d').getImageData(600, 0, 1, canvas.height);
      return data.filter((red, place) => place % 4 === 0 && red === 0xc8 && data[place + 1] === 0x2f).length;
    });
  };
  assert.deepEqual([await redOf(5), await redOf(940)], [2, 15]);
});

test('says what failed, and what never ended', async () => {
  const page = await reportOn(logOf(['0 A obtain m', '1 B wait m', '900 A exit', 'expect lock m max_waiters=7']));
  assert.match(await page.locator('main').textContent(), /expectation at line 4: .*7.*1 wait never ended/);
  assert.match(await tooltipsOf(page), /and never got it/);
});

test('a log with no events is drawn too', async () => {
  assert.match(await textOf(await reportOn(logOf(['ringside 1'])), '#subtitle'), /0 events/);
});

test('a schedule fits 800 pixels, and its failed check and the reads behind it stand out', async () => {
  const page = await reportOn(fixture('schedules/torn-read.schedule'), { width: 800 });
  await page.locator('.arrow').first().waitFor({ state: 'attached' });
  assert.deepEqual(await page.locator('.schedule h2').allTextContents(), ['thread 0', 'thread 1', 'thread 2']);
  assert.equal(await page.locator('.arrow.across').count(), 4);
  assert.match(await textOf(page, '.failure'), /a visited sample is whole/);
  const values = await page.locator('.schedule text').allTextContents();
  assert.ok(values.length > 0 && values.length === await page.locator('.arrow.cause').count());
  const drawn = (await page.locator('.step > b').allTextContents()).map(Number);
  for (const [, step] of (await page.locator('.step .note').allTextContents()).join('\n').matchAll(/reads step (\d+)/g)) assert.ok(drawn.includes(Number(step)), step);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});

test('a wait for a CPU is the time preempted and the time after a wake-up', async () => {
  const page = await reportOn(logOf(['0 0 switch 1 cpu=0', '0 0 switch 2 cpu=1', '1 1 switch 3 cpu=0 reason=sleep', '1 2 switch 0 cpu=1 reason=preempted', '2 3 wake 1',
    '62 3 switch 1 cpu=0 reason=sleep', '63 1 switch 0 cpu=0 reason=preempted', '71 0 switch 2 cpu=1', '113 0 switch 1 cpu=0']));
  assert.match(await textOf(page, '#costs'), /^1 waited most for a CPU: 110 ns/);
  await page.locator('#costs button').first().click();
  assert.match(await textOf(page, '#chosen'), /^1, from 2 ns: waited 60 ns for a CPU after it was woken/);
});

test('a ring’s log shows what its steps gave', async () => {
  assert.match(await textOf(await reportOn(fixture('ring/published-twice.replay')), '#steps'), /^Ring: \d+ claim/);
});

test('a race’s earlier access is drawn before its thread’s later steps, and the remedy is given', async () => {
  const page = await reportOn(fixture('schedules/relaxed-unlock.schedule'));
  const boxes = await page.locator('.step').allTextContents();
  const places = [/^3 exchange/, /data race.*writes/, /^5 store/, /^6 exchange/, /data race.*reads/].map((words) => boxes.findIndex((text) => words.test(text)));
  assert.ok(places[0] >= 0);
  assert.deepEqual(places, places.toSorted((a, b) => a - b));
  assert.match(await textOf(page, 'pre'), /To mend it, make the store .* release/);
});
