// What other tools make of our exports.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { fixture, logOf, output } from './ringside.js';

// The DevTools engine expects these of a browser.
globalThis.DOMRect ??= class {};
const { TraceModel } = await import('@paulirish/trace_engine');

test('the DevTools engine reads back the scopes, holds, waits and runs of a Chrome trace', async () => {
  const log = logOf(['thread 7 render', '1000 0 switch 7 cpu=0', '1000 7 begin frame', '1500 7 begin "dr\\"aw"', '2000 7 obtain m', '3000 B wait m',
    '4500 7 end', '6000 7 release m', '6000 B obtain m', '8000 B release m', '9000 7 end', '9500 7 switch 0 cpu=0']);
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(JSON.parse(readFileSync(output('convert', log, 'trace.json'), 'utf8')).traceEvents);
  const { Renderer, UserTimings } = model.parsedTrace().data;
  const described = (events) => events.map(({ name, ts, dur }) => `${name} ${ts}+${dur}`).sort();
  const threads = [...Renderer.processes.values()].flatMap((process) => [...process.threads.values()]);
  const thread = (name) => threads.find((candidate) => candidate.name === name);
  assert.deepEqual(described(thread('render').entries), ['dr"aw 0.5+3', 'frame 0+8']);
  assert.equal(thread('render').tree.maxDepth, 2);
  assert.deepEqual(described(thread('CPU 0').entries), ['render 0+8.5']);
  assert.deepEqual(described(UserTimings.performanceMeasures), ['blocking m 2+3', 'holding m 1+1', 'holding m 5+2', 'waiting m 2+3']);
});

test('protoc decodes a Perfetto trace, in which every slice that begins ends', () => {
  const input = readFileSync(output('convert', fixture('recorded/pigz.ringside'), 'trace.pftrace'));
  const text = execFileSync('protoc', ['--decode_raw'], { input, encoding: 'utf8' });
  const count = (type) => text.split(`  11 {\n    9: ${type}\n`).length - 1;
  assert.ok(count(1) > 50);
  assert.equal(count(1), count(2));
});
