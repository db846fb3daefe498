// What terraform inherits besides its arguments: descriptors, a home and a working directory.
import { symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { useHttpBackend } from '../support/backend.js';
import { APPLY, exited, test } from '../support/e2e.js';
import { data, flaky, hook, logRuns, provisioner } from '../support/stacks.js';

const inBash = (bed, script, env) => bed.spawn('/bin/bash', ['-c', script], { env }).finished;
const TF_APPLY = `tf ${APPLY.join(' ')}`;
const COUNTED = `variable "n" { default = 0 }\n${data('db', 'count = var.n')}`;

test('a variable file on any descriptor reaches terraform, under any command', async ({ bed }) => {
  bed.write({ 'main.tf': COUNTED, values: 'n = 2\n' });
  // 12 is where zsh puts `<(…)`, and 63 is where bash does.
  for (const [number, source] of [
    [3, 'values'],
    [12, ' <(cat values)'],
    [16, ' <(cat values)'],
    [63, ' <(cat values)'],
  ]) {
    const { stdout } = exited(await inBash(bed, `tf plan -var-file=/dev/fd/${number} ${number}<${source}`), 0);
    expect(stdout, `descriptor ${number}`).toContain('2 to add');
  }
  const asked = await inBash(bed, 'echo var.n | tf console -var-file=/dev/fd/12 12< <(cat values)');
  expect(exited(asked, 0).stdout).toBe('2\n');
});

test.runIf(process.platform === 'linux')(
  "terraform has the descriptors that it would have without tf, and none of Node's",
  async ({ bed }) => {
    const env = hook(
      bed,
      'for n in $(/usr/bin/seq 3 99); do test -e /dev/fd/$n && test $n != 10 && echo $n; done; exit',
    );
    const list = async (program) =>
      (await inBash(bed, `${program} plan 3>&1 4>&1 7</dev/null 12< <(:) 40>out | cat`, env)).stdout;
    const expected = await list('hooked');
    expect([await list('tf'), await list('tf --heal=off')]).toEqual([expected, expected]);
    expect(expected).toMatch(/^3\n4\n7\n12\n40\n/);
  },
);

test('a retry has the descriptors too', async ({ bed }) => {
  flaky(bed, data('last', `depends_on = [terraform_data.flaky]\n${provisioner('echo made >&3')}`));
  exited(await inBash(bed, `${TF_APPLY} 3>written`), 0);
  expect(bed.read('written')).toBe('made\n');
});

test.for([
  ['a variable file', `${TF_APPLY} -var-file=/dev/fd/12 12< <(echo n=2)`],
  ['a link to stdin', `${TF_APPLY} -var-file=linked <values`],
  ['a file of targets', `${TF_APPLY} -target-file=<(echo terraform_data.flaky)`, 'tofu'],
  ['a variable that names a pipe', `TF_VAR_key=/dev/fd/12 ${TF_APPLY} 12< <(echo secret)`],
])('stops where a retry would read %s again', async ([, script, binary], { startBed }) => {
  const bed = await startBed({ binary });
  flaky(bed, COUNTED);
  bed.write({ values: 'n = 2\n' });
  symlinkSync('/dev/stdin', bed.path('linked'));
  const runs = logRuns(bed);
  expect(exited(await inBash(bed, script), 1).stderr).toMatch(/is a pipe or a descriptor/);
  expect(runs().filter((run) => ['plan', 'apply'].includes(run))).toEqual(['apply']);
});

test('stops before a preflight, and before a second init, that would read a pipe again', async ({ bed }) => {
  bed.write({ 'main.tf': COUNTED, '.tf-heal.yaml': 'retry:\n  - { pattern: Busy, wait: 10ms }\n' });
  const backend = await useHttpBackend(bed);
  const preflight = await inBash(bed, `${TF_APPLY} --heal-preflight -var-file=<(echo n=2)`);
  expect([exited(preflight, 1).stderr, backend.state]).toEqual([expect.stringContaining('is a pipe'), '']);

  const env = hook(bed, 'test "$1" = init && { echo init >>inits; echo "Error: Busy" >&2; exit 1; }');
  const init = await inBash(bed, `tf init -backend-config=<(echo 'key = "live"')`, env);
  expect([exited(init, 1).stderr, bed.read('inits')]).toEqual([expect.stringContaining('is a pipe'), 'init\n']);
});

test.runIf(process.platform === 'linux').for([
  ['/dev/stdout', 'out'],
  ['/dev/stderr', 'err'],
  ['/dev/fd/1', 'out'],
  ['/proc/self/fd/2', 'err'],
  ['/dev/fd/5', 'five'],
  ['linked.log', 'out'],
])('TF_LOG_PATH=%s gets the log of every attempt', async ([path, name], { bed }) => {
  flaky(bed, '');
  symlinkSync('/dev/stdout', bed.path('linked.log'));
  exited(await inBash(bed, `${TF_APPLY} >>out 2>>err 5>>five`, { TF_LOG_CORE: 'info', TF_LOG_PATH: path }), 0);
  const applies = (file) => bed.read(file).match(/CLI command args: .*"apply"/g)?.length ?? 0;
  expect(Object.fromEntries(['out', 'err', 'five'].map((file) => [file, applies(file)]))).toEqual({
    out: 0,
    err: 0,
    five: 0,
    [name]: 2,
  });
  expect(bed.read('err')).not.toContain('Error opening log file');
});

// Only root can become a user that passwd does not know. Node fails in the same call for a HOME that is too long.
test.for([
  ['cannot be found', `/${'x'.repeat(5000)}`],
  ['is empty', ''],
])('when the home %s, a wait heals, and doctor says that there is no journal', async ([, HOME], { bed }) => {
  const env = { ...hook(bed, `HOME=${bed.env.HOME}`), HOME, TF_HEAL_DIR: undefined };
  flaky(bed, '');
  expect(exited(await bed.tf(APPLY, { env }), 0).stderr).toContain('Healed');
  expect(bed.files()).not.toContain('.local');
  const doctor = exited(await bed.tf(['heal', 'doctor'], { env }), 1);
  expect(doctor.stdout).toMatch(/HOME-is-not-set[^]*The journal cannot be written/);
});

test('says in one line that the working directory has been deleted', async ({ bed }) => {
  for (const command of ['version', 'plan --heal-report=report.json', 'heal history']) {
    bed.write({ 'gone/.keep': '' });
    expect(await inBash(bed, `cd gone && rm -r ../gone && tf ${command}`)).toMatchObject({
      code: 1,
      stderr: 'tf: the working directory has been deleted. Change into it again, or into another.\n',
    });
  }
});

test('says so too when the directory is deleted during the apply', async ({ bed }) => {
  flaky(bed, '');
  bed.write({ 'main.tf': data('a', provisioner(`rm -r ${bed.directory}; exit 7`)) });
  expect(exited(await bed.tf(APPLY), 1).stderr).toContain('the working directory has been deleted');
});
