import { renameSync, symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { TF } from '../support/bed.js';
import { COMMANDS, compareCommands, FILES } from '../support/drop-in.js';
import { APPLY, exited, test } from '../support/e2e.js';
import { startInTerminal } from '../support/pty.js';
import { flaky, logRuns } from '../support/stacks.js';

test(`gives what terraform gives for ${COMMANDS.length} ordinary commands`, ({ startBed }) =>
  compareCommands(startBed, 'terraform'));

test('starts one terraform for a success, and for an error that it does not know', async ({ bed }) => {
  bed.write(FILES);
  const runs = logRuns(bed);
  exited(await bed.tf(APPLY), 0);
  exited(await bed.tf(['apply', '-auto-approve', '-var=unknown=1']), 1);
  expect(runs()).toEqual(['apply', 'apply']);
});

test('heals when it is linked as terraform, ahead of the real one', async ({ bed }) => {
  flaky(bed, '');
  bed.write({ '../first/.keep': '' });
  symlinkSync(TF, bed.path('../first/terraform'));
  const env = { PATH: `${bed.path('../first')}:${bed.env.PATH}` };
  expect(exited(await bed.spawn('terraform', APPLY, { env }).finished, 0).stderr).toContain('Healed');
});

test('says in one line that there is no terraform', async ({ bed }) => {
  renameSync(bed.path('../bin/terraform'), bed.path('../bin/gone'));
  expect(await bed.tf(['plan'])).toMatchObject({
    code: 127,
    stdout: '',
    stderr: 'tf: found neither terraform nor tofu on PATH. Install one, or set TF_HEAL_BINARY.\n',
  });
});

test('refuses bad flags before terraform starts, and names the valid ones', async ({ bed }) => {
  const runs = logRuns(bed);
  for (const [args, words, env] of [
    [['--heal=yes'], 'one of off, dry-run, safe, ask, auto, reviewed'],
    [[], 'TF_HEAL is "always"', { TF_HEAL: 'always' }],
    [['--heal-allow=pim'], 'They are state-not-saved, state-locked'],
    [['--heal-budget=5'], 'a time such as'],
    [['--heal', 'auto'], 'needs a value'],
    [['--heal-dney=x'], '--heal-deny'],
  ]) {
    expect(exited(await bed.tf(['apply', ...args], { env }), 1).stderr).toContain(words);
  }
  expect(runs()).toEqual([]);
});

test('keeps -json output pure JSON lines through a heal, with -chdir and TF_CLI_ARGS', async ({ bed }) => {
  flaky(bed, '');
  const env = { TF_CLI_ARGS: '-input=false', TF_CLI_ARGS_apply: '-json -auto-approve' };
  const { stdout } = exited(await bed.tf(['-chdir=work', 'apply'], { env, cwd: bed.root }), 0);
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).type),
  ).toEqual(expect.arrayContaining(['diagnostic', 'apply_complete']));
});

test('does nothing when off, denied, out of attempts or out of budget', async ({ bed }) => {
  flaky(bed, '', { failures: 9 });
  const stderrOf = async (flag) => exited(await bed.tf([...APPLY, flag]), 1).stderr;
  expect(await stderrOf('--heal=off')).not.toMatch(/^tf:/m);
  expect(await stderrOf('--heal-deny=flaky')).toContain('The playbook flaky is denied');
  expect(await stderrOf('--heal-attempts=2')).toContain('The limit of 2 attempts is reached');
  expect(await stderrOf('--heal-budget=0')).toContain('The time budget of 0s ran out');
  expect(bed.files().filter((name) => name.startsWith('failed'))).toHaveLength(5);
});

test('shows a countdown at a terminal, and Ctrl-C ends the wait', async ({ bed }) => {
  flaky(bed, '', { wait: '10m' });
  const terminal = startInTerminal(bed, APPLY);
  await terminal.see('left. Ctrl-C stops.');
  terminal.type('\x03');
  expect(exited(await terminal.finished, 1).stdout).toContain('The run was interrupted');
});
