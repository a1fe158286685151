// Runs the built command in a scratch folder. `./dev browser` says where the checkout is.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const root = process.env.RINGSIDE_ROOT;
const scratch = mkdtempSync(join(tmpdir(), 'ringside-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));

export const fixture = (name) => join(root, 'fixtures', name);

export function logOf(lines) {
  writeFileSync(join(scratch, 'made.replay'), lines.join('\n'));
  return join(scratch, 'made.replay');
}

export function jsonOf(input) {
  const { stdout } = spawnSync(join(root, 'build/release/bin/ringside'), ['replay', '--json', input], { maxBuffer: 1 << 28 });
  return stdout.length > 0 ? JSON.parse(stdout) : null;
}

/** Hunts a CTest project whose tests are these shell commands, and gives its index page. */
export function indexOf(tests) {
  writeFileSync(join(scratch, 'CTestTestfile.cmake'), Object.entries(tests).map(([name, script]) => `add_test([=[${name}]=] /bin/sh -c [=[${script}]=])\n`).join(''));
  spawnSync(join(root, 'build/release/bin/ringside'), ['hunt', '--each', '--', 'ctest'], { cwd: scratch });
  return join(scratch, 'failures/index.html');
}

export function output(command, input, name, ...options) {
  execFileSync(join(root, 'build/release/bin/ringside'), [command, input, '-o', join(scratch, name), ...options]);
  return join(scratch, name);
}
