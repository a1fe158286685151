// The pages of a hunted failure and of a suite.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pageAt, reportOn, textOf } from './browser.js';
import { fixture, indexOf } from './ringside.js';

const columnOf = (box) => box.evaluate((node) => node.parentNode.querySelectorAll('h2')[node.style.gridColumnStart - 1].textContent);

test('a hunted failure says who was stopped where, what the other ran, and what failed', async () => {
  const page = await reportOn(fixture('schedules/hunt-2-story.schedule'), { width: 800 });
  assert.match(await textOf(page, '.step.cause'), /is stopped .* at thread_subjects.cpp:\d+.*mutex\.lock/);
  assert.match(await textOf(page, '.step.failure'), /gets SIGABRT.*in lose_an_update@/);
  assert.equal(await columnOf(page.locator('.step.failure')), 'thread 0');
  const next = page.locator('.step.cause + .step');
  assert.match(await next.textContent(), /^runsthread_subjects.cpp:\d+ .*ends$/);
  assert.notEqual(await columnOf(next), await columnOf(page.locator('.step.cause')));
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});

test('a schedule of version 1 is drawn from its turns, and no thread that ended is marked', async () => {
  const page = await reportOn(fixture('schedules/hunt-1.schedule'));
  assert.equal(await columnOf(page.locator('.step.cause')), 'thread 1');
  assert.equal(await page.locator('.step.failure').count(), 0);
  assert.match(await textOf(page, '.aside'), /gets SIGABRT/);
});

test('the index lists the tests that did not pass, and their names stay text', async () => {
  const name = '</script><img src=x>';
  const page = await pageAt(indexOf({ [name]: 'echo "<b>FAILED here"; false', fine: 'true' }));
  assert.match(await textOf(page, '#subtitle'), /2 tests: 1 passed, 1 failing/);
  assert.deepEqual(await page.locator('td').allTextContents(), [name, 'failing', '1', '1', '<b>FAILED here']);
  assert.match(await textOf(page, '#test-0'), /exited with status 1.* rerun /);
  assert.equal(await page.locator('main img, main b').count(), 0);
});
