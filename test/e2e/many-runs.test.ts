import { expect } from 'vitest';
import { tool } from '../../scripts/tools.js';
import { readText } from '../../src/support/files.js';
import { TF } from '../support/bed.js';
import { APPLY, exited, test, until } from '../support/e2e.js';
import { mergeLines, readGithubAnnotations, readGithubOutputs, readPipelinesLog } from '../support/runner-log.js';
import { data, flaky, provisioner } from '../support/stacks.js';

/** Both runners at once, since each reads only its own commands. */
const runners = (bed) => ({
  ...{ GITHUB_ACTIONS: 'true', GITHUB_WORKSPACE: bed.directory },
  ...{ GITHUB_OUTPUT: bed.path('../outputs'), GITHUB_STEP_SUMMARY: bed.path('../summary') },
  ...{ TF_BUILD: 'True', BUILD_SOURCESDIRECTORY: bed.directory },
  ...{ AGENT_TEMPDIRECTORY: bed.root, SYSTEM_TASKINSTANCEID: 'step', TF_HEAL_REPORT: bed.path('../reports/') },
});

/** `net` heals, `db` fails again and again, and `web` waits for `db`. */
async function applyAll(bed, flags) {
  flaky(bed, '');
  const unit = (module) => `terraform { source = "../../modules//${module}" }\n`;
  bed.write({
    '.git/HEAD': '',
    'modules/once/main.tf': bed.read('main.tf'),
    'modules/always/main.tf': data('a', 'provisioner "local-exec" { command = "exit 7" }'),
    'live/net/terragrunt.hcl': unit('once'),
    'live/db/terragrunt.hcl': unit('always'),
    'live/web/terragrunt.hcl': `${unit('once')}dependencies { paths = ["../db"] }`,
  });
  const env = { ...runners(bed), TG_TF_PATH: 'tf', TG_NON_INTERACTIVE: 'true', TF_HEAL_ATTEMPTS: '2' };
  const args = ['run', '--all', `--report-file=${bed.path('../reports/terragrunt.json')}`, ...flags, 'apply'];
  const { child, finished } = bed.spawn(tool('terragrunt'), args, { env, cwd: bed.path('live') });
  const log = mergeLines(child);
  exited(await finished, 1);
  return log();
}

test.for([[[]], [['--log-custom-format=%msg (%prefix)']]])(
  'under Terragrunt %j, both runners get each annotation once, and the outputs of the whole step',
  async ([flags], { bed }) => {
    const log = await applyAll(bed, flags);
    const annotations = readGithubAnnotations(log).map(({ title, file, line }) => [title, file, Boolean(line)]);
    expect(annotations.sort()).toEqual([
      ['tf found flaky in live/db', 'modules/always/main.tf', true],
      ['tf healed flaky in live/net', 'modules/once/main.tf', true],
      ['tf stopped in live/db', 'live/db/terragrunt.hcl', false],
    ]);
    expect(readGithubOutputs(bed.read('../outputs'))).toMatchObject({ outcome: 'failed', repairs: '1' });

    const { outputs, issues, errors, summary } = readPipelinesLog(log);
    expect([outputs, errors]).toMatchObject([{ tfHealOutcome: 'failed', tfHealRepairs: '1' }, []]);
    expect(issues.map(({ sourcepath }) => sourcepath).sort()).toEqual(annotations.map(([, file]) => file).sort());
    for (const page of [summary, bed.read('../summary')]) expect(page).toMatch(/^### tf: 2 units: 1 failed, 1 healed/);

    const { units } = JSON.parse(exited(await bed.tf(['heal', 'history', '../reports', '--json']), 0).stdout);
    const rows = units.map(({ unit, outcome }) => `${unit} ${outcome}`);
    expect(rows).toEqual(['live/db failed', 'live/web skipped', 'live/net healed']);
  },
);

test("Terragrunt's JSON log gives Azure Pipelines no spoilt value", async ({ bed }) => {
  const { outputs, errors } = readPipelinesLog(await applyAll(bed, ['--log-format=json']));
  expect([outputs, errors]).toEqual([{}, []]);
});

test('a run that is killed fails the outputs, and is in the overview', async ({ bed }) => {
  bed.write({ 'main.tf': data('a', 'provisioner "local-exec" { command = "echo > began; sleep 60" }') });
  const env = runners(bed);
  const planned = exited(await bed.tf(['plan'], { env }), 0);
  const { child, finished } = bed.spawn(TF, APPLY, { env, detached: true });
  await until(() => readText(bed.path('began')));
  process.kill(-child.pid, 'SIGKILL');
  const { stdout } = await finished;
  expect(readPipelinesLog(planned.stdout + stdout).outputs.tfHealOutcome).toBe('failed');
  expect(readGithubOutputs(bed.read('../outputs')).outcome).toBe('failed');
  expect(exited(await bed.tf(['heal', 'history', '../reports']), 0).stdout).toContain('1 unit: 1 crashed');
  const report = bed.files('../reports').find((name) => !bed.read(`../reports/${name}`).includes('endedAt'));
  expect(exited(await bed.tf(['heal', 'undo', `../reports/${report}`]), 1).stderr).toContain('did not end');
});

test("a run that is killed does not leave the last run's success in the report file", async ({ bed }) => {
  bed.write({ 'main.tf': data('a', 'provisioner "local-exec" { command = "echo > began; sleep 60" }') });
  const env = { TF_HEAL_REPORT: 'report.json' };
  exited(await bed.tf(['init'], { env }), 0);
  const { child, finished } = bed.spawn(TF, APPLY, { env, detached: true });
  await until(() => readText(bed.path('began')));
  process.kill(-child.pid, 'SIGKILL');
  await finished;
  const { command, outcome, endedAt } = JSON.parse(bed.read('report.json'));
  expect([command[0], outcome, endedAt]).toEqual(['apply', 'failed', undefined]);
});

test('a new report file is not there yet for terraform to read', async ({ bed }) => {
  bed.write({ 'main.tf': 'output "files" { value = length(fileset(path.module, "*.json")) }\n' });
  expect(exited(await bed.tf([...APPLY, '--heal-report=report.json']), 0).stdout).toContain('files = 0');
});

test('the apply of a targeted plan file hides no failed apply', async ({ bed }) => {
  bed.write({ 'main.tf': data('good') + data('bad', provisioner('exit 1')) });
  const env = { TF_HEAL_REPORT: bed.path('../reports/') };
  for (const [flags, code] of [
    [[], 1],
    [['-target=terraform_data.good'], 0],
  ]) {
    await bed.arrange(['plan', '-out=p', ...flags]);
    exited(await bed.tf(['apply', 'p'], { env }), code);
  }
  const { units } = JSON.parse(exited(await bed.tf(['heal', 'history', '../reports', '--json']), 0).stdout);
  expect(units).toMatchObject([{ outcome: 'failed' }]);
});
