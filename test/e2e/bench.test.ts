import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { ROOT } from '../support/bed.js';

// These parts call into src/, and no type check covers bench/. The times themselves are not judged.
test.each([
  ['approval', 2],
  ['overview', 4],
])('the benchmark of the %s runs to its end', async (part, measures) => {
  const args = ['--import', 'tsx', 'bench/index.js', part];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: ROOT });
  expect(stdout.match(/^(?:met|MISSED) .*: \d/gm)).toHaveLength(measures);
});
