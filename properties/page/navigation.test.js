// How a reader gets from a row, a name or a finding to its moment.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isInWindow, picture, press, reportOn, tableOf, textOf } from './browser.js';
import { fixture, logOf } from './ringside.js';

const times = (count, make) => Array.from({ length: count }, (_, place) => make(place)).flat();
const chosen = (page) => textOf(page, '#chosen');

/** Each of 160 workers waits once for `main`, and a later one for longer. */
const crowd = () => logOf(times(160, (n) => [`${n * 1000} main obtain lock${n}`, `${n * 1000} worker${n} begin job${n}`, `${n * 1000} worker${n} wait lock${n}`,
  `${n * 1000 + 10 + n} main release lock${n}`, `${n * 1000 + 10 + n} worker${n} cancel lock${n}`, `${n * 1000 + 500} worker${n} end`]));

test('zooms and pans by mouse and by keyboard', async () => {
  const page = await reportOn(fixture('locks/who-made-whom-wait.replay'));
  const range = () => textOf(page, '#range');
  const whole = await picture(page);
  assert.equal(await range(), '130 ns from 0 ns');
  await page.keyboard.press('w');
  assert.equal(await range(), '78 ns from 26 ns');
  assert.notEqual(await picture(page), whole);
  await page.keyboard.press('d');
  assert.equal(await range(), '78 ns from 35 ns');
  await page.locator('#timeline').hover();
  await page.mouse.down();
  await page.mouse.move(1270, 300);
  await page.mouse.up();
  assert.equal(await range(), '78 ns from 0 ns');
  await page.locator('#timeline').dispatchEvent('wheel', { deltaY: 1000, ctrlKey: true });
  assert.equal(await range(), '130 ns from 0 ns');
  assert.equal(await picture(page), whole);
});

test('the wheel scrolls past the timeline', async () => {
  const page = await reportOn(fixture('locks/who-made-whom-wait.replay'), { height: 500 });
  await page.locator('#timeline').hover();
  const before = await page.evaluate(() => scrollY);
  await page.mouse.wheel(0, 200);
  await page.waitForFunction((top) => scrollY > top, before);
  assert.equal(await textOf(page, '#range'), '130 ns from 0 ns');
});

test('a click chooses a span, whose text stays when the pointer leaves', async () => {
  const page = await reportOn(logOf(['0 A begin frame', '100 A end']));
  await page.locator('#timeline').click({ position: { x: 600, y: (await page.locator('#timeline').boundingBox()).height - 8 } });
  await page.mouse.move(0, 0);
  assert.equal(await chosen(page), 'A, from 0 ns: frame, for 100 ns');
});

test('a row of any table leads to its moment, with its stacks or its instances', async () => {
  const page = await reportOn(logOf(['stack get get serve main', '0 0 switch 7 cpu=0', '0 7 begin frame', '10 7 end', '10 8 obtain m at=put', '20 7 begin frame', '21 7 begin ai',
    '22 7 wait m at=get', '90 8 release m', '90 7 obtain m', '91 7 release m', '92 7 end', '100 7 end', '100 8 await c', '120 8 resume c', '130 7 switch 0 cpu=0']));
  for (const [table, cell, expected, detail] of [
    ['Locks', 'm', /waited 68 ns for m/, /1 contended wait/], ['Who made whom wait', 'put', /held by 8 at put/, /Wanted atgetservemain/],
    ['Conditions, semaphores and futexes', 'c', /slept 20 ns on c/, /1 sleep/], ['Call tree', 'ai', /ai, for 71 ns/, /The longest/],
    ['Threads', '7', /^1 of 1: 7, /, /^$/], ['Scopes', 'frame', /from 20 ns: frame, for 80 ns/, /80 ns on 7 at 20 ns: .*68 ns.* m/]]) {
    await tableOf(page, table).getByRole('cell', { name: cell, exact: true }).click();
    assert.match(await chosen(page), expected, table);
    assert.match(await textOf(page, '#details'), detail, table);
    assert.ok(await isInWindow(page, '#timeline'), table);
  }
  await page.locator('.strip button').first().click();
  assert.match(await chosen(page), /frame, for 10 ns/);
});

test('a call leads to its own instance, and a search keeps its callers', async () => {
  const page = await reportOn(logOf(['0 A begin ai', '0 A begin ray', '10 A end', '30 A end', '30 A begin physics', '31 A begin ray', '41 A end', '50 A end', '50 A begin draw', '51 A end']));
  await tableOf(page, 'Call tree').getByRole('cell', { name: 'ray', exact: true }).last().click();
  assert.match(await chosen(page), /from 31 ns: ray/);
  await page.getByRole('searchbox').fill('ray');
  assert.deepEqual(await tableOf(page, 'Call tree').locator('tr:not([hidden]) td:first-child').allTextContents(), ['ai', 'ray', 'physics', 'ray']);
});

test('among 160 threads the dearest come first, and a search finds a thread, a lock or a scope', async () => {
  const page = await reportOn(crowd());
  await page.locator('#timeline').focus();
  await page.keyboard.press('ArrowDown');
  assert.match(await chosen(page), /^(main|worker159), /);
  for (const [query, shown, expected] of [['Worker77', 1, /worker77, /], ['worker1', 71, /worker1, /], ['job7', 11, /job7, for/], ['lock79', 2, /lock79/]]) {
    await page.keyboard.press('/');
    await page.keyboard.type(query);
    assert.equal(await textOf(page, '#shown'), `${shown} of 161 threads`);
    await page.keyboard.press('Enter');
    assert.match(await chosen(page), expected);
    await page.locator('#timeline').focus();
  }
  assert.deepEqual(await tableOf(page, 'Locks').locator('tr:not([hidden]) td:first-child').allTextContents(), ['lock79']);
});

test('N keeps its description in view on a tall timeline, and Enter repeats it', async () => {
  const page = await reportOn(crowd(), { height: 600 });
  for (const [key, place] of [['n', 1], ['n', 2], ['Enter', 3], ['p', 2], ['Enter', 1], ['Enter', 160]]) {
    await page.keyboard.press(key);
    assert.match(await chosen(page), new RegExp(`^${place} of 160: worker${place - 1}, `));
    assert.ok(await isInWindow(page, '#chosen') && await isInWindow(page, '#timeline'));
  }
});

test('the keyboard alone walks a table, and reaches any span', async () => {
  const page = await reportOn(logOf(['0 A begin one', '1 A begin inner', '2 A end', '30 A end', '30 A begin two', '50 A end']));
  await tableOf(page, 'Scopes').locator('tbody tr').first().focus();
  await page.keyboard.press('ArrowDown');
  assert.equal(await textOf(page, '#range'), '50 ns from 0 ns');
  for (const [key, name] of [['Enter', 'two'], ['ArrowLeft', 'one'], ['ArrowDown', 'inner']]) {
    await page.keyboard.press(key);
    assert.match(await chosen(page), new RegExp(`: ${name}, for`));
  }
  await page.keyboard.press('Escape');
  assert.match(await page.evaluate(() => document.activeElement.textContent), /^two/);
});

test('a deadlock among 40 threads is a list, and Show brings all of them into view', async () => {
  const page = await reportOn(logOf([...times(40, (n) => `${n} t${n} obtain fork${n}`), ...times(40, (n) => `${100 + n} t${n} wait fork${(n + 1) % 40}`),
    '0 bystander begin idle', '900 bystander end']));
  const finding = page.locator('.findings > li', { hasText: /^deadlock/ });
  assert.equal(await finding.locator('li').count(), 40);
  await finding.getByRole('button').click();
  assert.equal(await textOf(page, '#shown'), '40 of 41 threads');
  assert.ok(await page.locator('.scroller').evaluate((node) => node.scrollHeight <= node.clientHeight));
  assert.ok(await isInWindow(page, '#timeline'));
  await press(page, 'Show all');
  assert.equal(await textOf(page, '#shown'), '41 threads');
});

test('a family leads to the lock that cost most, and a member to itself', async () => {
  const contend = (time, lock, length) => [`${time} A obtain ${lock}`, `${time} B wait ${lock}`, `${time + length} A release ${lock}`, `${time + length} B cancel ${lock}`];
  const page = await reportOn(logOf([...contend(0, 'queue', 30), ...contend(100, 'queue#2', 20), ...contend(200, 'queue#2', 25), ...contend(300, 'queue#3', 40)]));
  await page.locator('#costs button').click();
  assert.match(await chosen(page), /waited 25 ns for queue#2/);
  await tableOf(page, 'Its locks').getByRole('cell', { name: 'queue', exact: true }).click();
  assert.match(await chosen(page), /waited 30 ns for queue\n/);
});

test('a search keeps its box in place and in focus, and says when nothing matches', async () => {
  const page = await reportOn(crowd(), { height: 700 });
  await page.keyboard.press('n');
  await page.keyboard.press('/');
  const place = await page.getByRole('searchbox').boundingBox();
  for (const query of ['job7', 'x']) {
    await page.keyboard.type(query);
    await page.keyboard.press('Enter');
    assert.deepEqual(await page.getByRole('searchbox').boundingBox(), place);
    assert.equal(await page.evaluate(() => document.activeElement.type), 'search');
  }
  assert.equal(await textOf(page, '#no-match'), 'Nothing matches “job7x”.');
});

test('Enter chooses a bar of a scope’s calls', async () => {
  const page = await reportOn(logOf(['0 A begin frame', '10 A end', '500 A begin frame', '520 A end', '600 A begin frame', '900 A end']));
  await page.locator('#costs button').first().click();
  await page.locator('.strip button').first().press('ArrowRight');
  await page.keyboard.press('Enter');
  assert.match(await chosen(page), /frame, for 20 ns/);
});
