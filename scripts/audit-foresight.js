// Lists what `tf heal check` finds before an apply that succeeds. See docs/contributing/audit.md.
import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { sumUp } from '../test/support/audit.js';
import { ROOT } from '../test/support/bed.js';

const FOLDER = join(ROOT, 'build', 'foresight-audit');

const command = new Command('npm run audit-foresight --')
  .argument('[files...]', "the test files to run, in place of both suites and the fault sweep's clean runs")
  .option('--sum-up', 'run nothing, and sum up the last run again')
  .parse();

const exitCodes = command.opts().sumUp ? [] : runAudited(command.args);
const { text, isClean } = sumUp(FOLDER);
console.log(`\n${text}`);
const hasFailed = exitCodes.some((code) => code !== 0);
if (hasFailed) console.log('A test or a clean run failed, so some applies may be missing.');
process.exitCode = isClean && !hasFailed ? 0 : 1;

function runAudited(files) {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  const env = { ...process.env, FORESIGHT_AUDIT: FOLDER };
  const run = (args, stdout) => spawnSync('npx', args, { cwd: ROOT, env, stdio: ['ignore', stdout, 'inherit'] }).status;
  const tests = run(['vitest', 'run', '--project', 'smoke', '--project', 'e2e', ...files], 'inherit');
  return files.length ? [tests] : [tests, run(['tsx', 'scripts/fault-sweep.js', '--list'], 'ignore')];
}
