import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { after, afterEach, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { fixture, logOf, output } from './ringside.js';

const browser = await chromium.launch({ executablePath: process.env.RINGSIDE_BROWSER });
const complaints = [];
after(() => browser.close());
afterEach(() => assert.deepEqual(complaints.splice(0), []));

async function reportOn(input, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 1000 }, offline: true, ...options });
  page.on('console', (message) => complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('request', (request) => request.isNavigationRequest() || complaints.push(request.url()));
  const file = output('report', input, 'page.html');
  await page.goto(pathToFileURL(file).href);
  return Object.assign(page, { bytes: statSync(file).size });
}

const picture = (page) => page.evaluate(() => new Promise((resolve) => {
  requestAnimationFrame(() => requestAnimationFrame(() => resolve(document.getElementById('timeline').toDataURL())));
}));

/** The tooltips met on the way down the middle of the timeline. */
async function tooltipsOf(page) {
  const box = await page.locator('#timeline').boundingBox();
  const texts = new Set();
  for (let y = 4; y < box.height; y += 9) {
    await page.mouse.move(box.x + 210 + (box.width - 210) / 2, box.y + y);
    texts.add(await page.locator('.tooltip').textContent());
  }
  return [...texts].join('\n');
}

test('zooms and pans by mouse and by keyboard', async () => {
  const page = await reportOn(fixture('locks/who-made-whom-wait.replay'));
  const range = () => page.locator('#range').textContent();
  const whole = await picture(page);
  assert.equal(await range(), '130 ns from 0 ns');
  await page.keyboard.press('w');
  assert.equal(await range(), '78 ns from 26 ns');
  assert.notEqual(await picture(page), whole);
  await page.keyboard.press('ArrowRight');
  assert.equal(await range(), '78 ns from 35 ns');
  await page.locator('#timeline').hover();
  await page.mouse.down();
  await page.mouse.move(1270, 300);
  await page.mouse.up();
  assert.equal(await range(), '78 ns from 0 ns');
  await page.locator('#timeline').hover();
  await page.mouse.wheel(0, 1000);
  await page.waitForFunction(() => document.getElementById('range').textContent.startsWith('130 ns'));
  assert.equal(await picture(page), whole);
});

test('a wait names its holder and both sites, and N goes from one to the next', async () => {
  const page = await reportOn(fixture('locks/who-made-whom-wait.replay'));
  assert.match(await page.locator('main').textContent(), /m kept threads waiting for 200 ns.*at put behind flush/);
  assert.match(await tooltipsOf(page), /waited 95 ns for m at put\nheld by A at flush/);
  for (const waiter of ['B', 'C', 'B']) {
    await page.keyboard.press('n');
    assert.match(await page.locator('#chosen').textContent(), new RegExp(`^${waiter}, .*waited`));
  }
});

test('goes from a finding to its place', async () => {
  const page = await reportOn(fixture('recorded/deadlock.ringside'));
  const before = await page.locator('#range').textContent();
  await page.locator('li', { hasText: /^deadlock/ }).getByRole('button').click();
  assert.notEqual(await page.locator('#range').textContent(), before);
});

test('sorts a table both ways, and shows the histograms of a chosen lock', async () => {
  const page = await reportOn(logOf(['0 A obtain b', '1 B wait b', '900 A release b', '900 A obtain a', '905 A release a', '905 A obtain c', '5000 A release c']));
  const table = page.getByRole('table', { name: 'Locks' });
  for (const [heading, order] of [['lock', 'abc'], ['lock', 'cba'], ['hold longest', 'cba'], ['hold longest', 'abc'], ['lost', 'bca']]) {
    await table.getByRole('button', { name: new RegExp(`^${heading}`) }).click();
    assert.equal((await table.locator('td:first-child').allTextContents()).join(''), order, heading);
  }
  await table.getByRole('cell', { name: 'c', exact: true }).click();
  assert.equal(await page.locator('figcaption').textContent(), '1 hold of c');
});

test('follows the system between light and dark, and the button', async () => {
  const page = await reportOn(fixture('recorded/pigz.ringside'), { colorScheme: 'dark' });
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await picture(page);
  assert.equal(await paper(), 'rgb(20, 24, 31)');
  await page.locator('#theme').click();
  assert.equal(await paper(), 'rgb(255, 255, 255)');
  assert.notEqual(await picture(page), dark);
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
  assert.match(await page.locator('#chosen').textContent(), /from 123\.456\d* ms; waited 987 ns/);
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

test('a log with no events, and a schedule, are drawn too', async () => {
  assert.match(await (await reportOn(logOf(['ringside 1']))).locator('#subtitle').textContent(), /0 events/);
  const page = await reportOn(fixture('schedules/torn-read.schedule'));
  await page.locator('.arrow').first().waitFor({ state: 'attached' });
  assert.deepEqual(await page.locator('.schedule h2').allTextContents(), ['thread 0', 'thread 1', 'thread 2']);
  assert.equal(await page.locator('.arrow.across').count(), 4);
  assert.match(await page.locator('pre').textContent(), /a visited sample is whole/);
});
