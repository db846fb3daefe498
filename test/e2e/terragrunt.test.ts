import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { exited, test } from '../support/e2e.js';
import { commit } from '../support/patches.js';
import { PipelineRun } from '../support/pipeline.js';
import { startInTerminal } from '../support/pty.js';
import { countRows } from '../support/screen.js';
import { assignment, connectorId, provisioner } from '../support/stacks.js';
import {
  arrangeSixUnits,
  CONNECTOR,
  paste,
  PLAIN_MODULE,
  readReports,
  stateOf,
  terragrunt,
  unit,
  useTerragrunt,
} from '../support/units.js';

const STANDINGS = [
  ['live/denied', 'failed'],
  ['live/taken', 'needs-approval'],
  ['live/app', 'skipped'],
  ['live/adopted', 'healed'],
  ['live/busy', 'healed'],
  ['live/base', 'ok'],
];

/** Checks the overview of the six units, and gives its commands for the one that needs approval. */
async function readOverview(bed, reports) {
  const { units } = JSON.parse(exited(await bed.tf(['heal', 'history', reports, '--json']), 0).stdout);
  expect(units.map((row) => [row.unit, row.outcome])).toEqual(STANDINGS);
  const terminal = startInTerminal(bed, ['heal', 'history', reports], {}, { columns: 80 });
  exited(await terminal.finished, 0);
  // A command's rows depend on its paths, so these get a length that is the same on every system.
  const raw = () => terminal.raw().replaceAll(bed.root, '/home/runner/work/infra');
  expect(await countRows({ columns: 80, raw })).toBeLessThanOrEqual(24);
  return units[1].next.at(-1).commands;
}

test('of six units, two heal and two stop, and what is printed works with no cache', async ({ bed }) => {
  arrangeSixUnits(bed).collide();
  mkdirSync(bed.path('reports'));
  const args = ['run', '--all', '--report-file=reports/terragrunt.json', '--', 'apply'];
  const allow = `--heal-allow=already-exists:${CONNECTOR}@live/adopted`;
  exited(await terragrunt(bed, [...args, allow], { TF_HEAL_REPORT: bed.path('reports/') }), 1);
  const [recovery] = await readOverview(bed, 'reports');
  const { adopted, taken } = readReports(bed.path('reports'));
  const idIn = (name) => stateOf(bed, name)[CONNECTOR]?.id;
  expect([idIn('adopted'), idIn('taken')]).toEqual([connectorId(bed, 'adopted'), undefined]);

  const [{ commands, undo }] = taken.findings;
  exited(await paste(bed, commands[0]), 0);
  expect(idIn('taken')).toBe(connectorId(bed, 'taken'));
  exited(await paste(bed, undo[0]), 0);
  expect(idIn('taken')).toBeUndefined();
  expect(recovery).toContain(`--heal-allow=already-exists:${CONNECTOR}@live/taken`);
  exited(await paste(bed, recovery), 0);
  expect(idIn('taken')).toBe(connectorId(bed, 'taken'));
  exited(await paste(bed, adopted.undo), 0);
  expect(idIn('adopted')).toBeUndefined();
});

// The example is for a Linux runner, and uses its tools.
test.runIf(process.platform === 'linux')('the same six units go through the reviewed example', async ({ bed }) => {
  const { collide } = arrangeSixUnits(bed);
  exited(await terragrunt(bed, ['run', '--working-dir=live/base', '--', 'apply', '-auto-approve']), 0);
  const pipeline = new PipelineRun(bed, 'github', { file: 'terragrunt/deploy.yml' });

  const jobs = await pipeline.run(async ([plan, apply]) => {
    expect(plan.isGreen || plan.log).toBe(true);
    if (!apply) {
      expect(bed.azure.writes()).toEqual([]);
      expect(plan.summary).toMatch(/live\/adopted[^]*already-exists/);
      return void collide();
    }
    const kept = join(pipeline.artifacts, 'apply-reports-1/reports');
    const [show] = await readOverview(bed, kept);
    expect(exited(await paste(bed, show, apply.cwd), 0).stdout).toContain(`${CONNECTOR} will be imported`);
    return undefined;
  });

  expect([jobs[1].isGreen, jobs[2].isGreen || jobs[2].log]).toEqual([false, true]);
  const names = ['adopted', 'busy', 'taken'];
  expect(names.map((name) => stateOf(bed, name)[CONNECTOR].id)).toEqual(names.map((name) => connectorId(bed, name)));
  expect(stateOf(bed, 'app')).toEqual({});

  const [{ commands, undo }] = readReports(join(jobs[1].cwd, 'reports')).taken.findings;
  for (const line of [undo[0], commands[0]]) exited(await paste(bed, line, jobs[1].cwd), 0);
  expect(stateOf(bed, 'taken')[CONNECTOR].id).toBe(connectorId(bed, 'taken'));
});

test("a reviewed plan that holds a dependency's mock outputs is not applied", async ({ bed }) => {
  useTerragrunt(bed);
  bed.write({ ...PLAIN_MODULE, ...unit('base', 'plain'), ...unit('app', 'plain', { after: 'base' }) });
  const more = 'extra_arguments "v" {\ncommands = ["plan"]\narguments = ["-var=name=${dependency.up.outputs.name}"]\n}';
  bed.write(unit('flag', 'plain', { after: 'base', more }));
  const env = { TF_HEAL: 'reviewed', TF_HEAL_REPORT: bed.path('../reports/'), TG_OUT_DIR: bed.path('../plans') };
  exited(await terragrunt(bed, ['run', '--all', `--json-out-dir=${bed.path('../json')}`, 'plan'], env), 0);
  expect(JSON.parse(bed.read('../json/live/app/tfplan.json')).variables.team.value).toBe('mock');
  expect(readReports(bed.path('../reports')).flag.review.warnings[0].cause).toContain('extra_arguments "v"');
  rmSync(bed.path('live/flag'), { recursive: true });
  exited(await terragrunt(bed, ['run', '--all', 'apply'], env), 1);
  const { stop } = readReports(bed.path('../reports')).app;
  expect([stop.code, stateOf(bed, 'app')]).toEqual(['plan-unusable', {}]);
  for (const line of stop.commands) exited(await paste(bed, line), 0);
  expect(stateOf(bed, 'app')['terraform_data.this'].input.value).toBe('base');
});

test("a stack's unit with its cache elsewhere keeps its settings, and its errored.tfstate is saved", async ({
  bed,
}) => {
  useTerragrunt(bed);
  const failing = `variable "secret" {}\nresource "terraform_data" "a" {\n${provisioner('exit 7')}\n}\n`;
  bed.write({
    'units/app/terragrunt.hcl': 'include "root" { path = find_in_parent_folders("root.hcl") }\n',
    'units/app/main.tf': failing,
    'live/terragrunt.stack.hcl': 'unit "app" {\nsource = "../units/app"\npath = "app"\n}\n',
    'live/.tf-heal.yaml': 'retry:\n  - { name: flaky, pattern: "exit status 7", wait: 10ms, attempts: 2 }\n',
  });
  const env = {
    TG_DOWNLOAD_DIR: bed.path('../downloads'),
    TF_VAR_secret: 'x',
    TF_HEAL_REPORT: bed.path('../reports/'),
  };
  // From the root, Terragrunt would also run the template units/app, at the same time and on the same state.
  exited(await terragrunt(bed, ['run', '--all', '--working-dir=live', 'apply'], env), 1);
  const { unit: name, attempts } = readReports(bed.path('../reports')).app;
  expect([name, attempts]).toEqual(['live/.terragrunt-stack/app', 2]);

  const state = JSON.parse(bed.read('../states/app.tfstate'));
  const outputs = { saved: { value: 'yes', type: 'string' } };
  bed.write({ [`${name}/errored.tfstate`]: JSON.stringify({ ...state, serial: state.serial + 1, outputs }) });
  const { stderr } = exited(
    await terragrunt(bed, ['run', `--working-dir=${name}`, '--', 'heal', 'push-state'], env),
    1,
  );
  const [line] = /terragrunt stack generate .*/.exec(stderr);
  rmSync(bed.path('../downloads'), { recursive: true });
  exited(
    await bed.spawn('/bin/bash', ['-c', line], { cwd: bed.env.HOME, env: { TG_SOURCE_UPDATE: 'true' } }).finished,
    0,
  );
  expect(JSON.parse(bed.read('../states/app.tfstate')).outputs).toEqual(outputs);
  expect(readdirSync(bed.root, { recursive: true }).filter((path) => path.endsWith('/errored.tfstate'))).toEqual([]);
});

test("the fix is a patch against the unit's local source", async ({ bed }) => {
  useTerragrunt(bed);
  rmSync(bed.path('.git'), { recursive: true });
  bed.azure.graphReadable = true;
  const { id: principalId, appId: clientId } = bed.azure.addPrincipal();
  const identities = `${bed.azure.group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities`;
  bed.azure.addResource(`${identities}/app`, { properties: { principalId, clientId } });
  const identity =
    'data "azurerm_user_assigned_identity" "app" {\nname = var.name\nresource_group_name = "rg-app"\n}\n';
  const grant = assignment(bed, 'reader', 'data.azurerm_user_assigned_identity.app.client_id');
  bed.configure(`variable "name" {}\n${identity}${grant}`, undefined, 'modules/grant');
  bed.write({
    ...unit('app', 'grant', { more: 'include_in_copy = [".terraform.lock.hcl"]' }),
    'live/app/.terraform.lock.hcl': bed.read('modules/grant/.terraform.lock.hcl'),
  });
  await commit(bed);
  const { stderr } = exited(await bed.tf(['-chdir=live/app', 'heal', 'fix']), 1);
  const [command] = /terragrunt run .*/.exec(stderr);

  const { stdout, stderr: said } = exited(await paste(bed, `cd ${bed.path('live/app')} && ${command} --write`), 0);
  expect(said).toContain('Plan every other unit that uses the same code.');
  await bed.git(['apply', '--cached'], stdout);
  expect(await bed.git(['status', '--porcelain', '-uno'])).toBe('M  work/modules/grant/main.tf\n');
  expect(bed.read('modules/grant/main.tf')).toContain('app.principal_id');
});
