// Opens reports in the browser that `./dev browser` names. Anything that a page logs, throws or fetches fails its test.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { after, afterEach } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromium, firefox } from 'playwright-core';
import { output } from './ringside.js';

const executablePath = process.env.RINGSIDE_BROWSER;
const browser = await (executablePath.includes('firefox') ? firefox.launch({ executablePath, channel: 'moz-firefox' }) : chromium.launch({ executablePath }));
const context = await browser.newContext();
const complaints = [];
after(() => browser.close());
afterEach(async () => {
  await Promise.all(context.pages().map((page) => page.close()));
  assert.deepEqual(complaints.splice(0), []);
});

export const reportOn = (input, { filter = [], ...size } = {}) => pageAt(output('report', input, 'page.html', ...filter), size);

export async function pageAt(file, { width = 1280, height = 1000 } = {}) {
  const page = await context.newPage();
  page.setDefaultTimeout(20_000);
  await page.setViewportSize({ width, height });
  page.on('console', (message) => complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('request', (request) => /^(file|data):/.test(request.url()) || complaints.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  return Object.assign(page, { bytes: statSync(file).size });
}

export const textOf = (page, selector) => page.locator(selector).textContent();
export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
export const tableOf = (page, name) => page.getByRole('table', { name, exact: true });

export const picture = (page) => page.evaluate(() => new Promise((resolve) => {
  requestAnimationFrame(() => requestAnimationFrame(() => resolve(document.getElementById('timeline').toDataURL())));
}));

export const isInWindow = (page, selector) => page.locator(selector).evaluate((node) => {
  const { top, bottom, right } = node.getBoundingClientRect();
  return top >= 0 && bottom <= innerHeight + 1 && right <= innerWidth;
});

/** The tooltips met on the way down the middle of the timeline. */
export async function tooltipsOf(page) {
  await page.locator('#timeline').scrollIntoViewIfNeeded();
  const box = await page.locator('#timeline').boundingBox();
  const texts = new Set();
  for (let y = 4; y < box.height; y += 9) {
    await page.mouse.move(box.x + 210 + (box.width - 210) / 2, box.y + y);
    texts.add(await textOf(page, '.tooltip'));
  }
  return [...texts].join('\n');
}
