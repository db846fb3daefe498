// A case for each rule in src/engine/approval/rules/index.ts, in that order, with the rule's name first in its title.
// `no-stale-request` has none: it concerns only azapi, which the test bed has no real provider for.
import { statSync } from 'node:fs';
import { expect } from 'vitest';
import { failure } from '../azure-simulator/index.js';
import { apiSubscription } from '../azure-simulator/stacks.js';
import { APPLY, applyWith, AUTO, exited, test } from '../support/e2e.js';
import { BUSY, injectFault, refuseWrites } from '../support/faults.js';
import { startInTerminal } from '../support/pty.js';
import {
  expectIgnoredTagsRefused,
  expectLaterChangeKept,
  expectOverwriteShown,
  expectRecoveredVaultKept,
} from '../support/shared-cases.js';
import {
  APPLICATION,
  applicationId,
  connector,
  connectorId,
  data,
  flaky,
  hook,
  hurry,
  provisioner,
  queuedRun,
  withTwoBackends,
} from '../support/stacks.js';

const SAVED = ['apply', '-no-color', 'p'];
const LAST = 'depends_on = [terraform_data.flaky]';
const idOf = (bed, name) => bed.state()[`terraform_data.${name}`]?.id;

test('same-state: stops when another backend was set up only while tf planned', async ({ bed }) => {
  await withTwoBackends(bed);
  await bed.arrange(['plan', '-out=p']);
  const use = (name) => `"$REAL" init -reconfigure -backend-config=path=${name}.tfstate > ../init.log`;
  const planElsewhere = `cat dev.tfstate > prod.tfstate; ${use('prod')}; "$REAL" "$@"; code=$?; ${use('dev')}; exit $code`;
  const env = hook(bed, `if [ "$1" = plan ]; then ${planElsewhere}; fi`);
  expect(exited(await bed.tf(SAVED, { env }), 1).stderr).toContain('The backend is not that of the approved plan');
  expect(bed.read('prod.tfstate')).toBe(bed.read('dev.tfstate'));
});

test('same-configuration: stops when the configuration was edited after the plan, and keeps the new plan for review', async ({
  bed,
}) => {
  flaky(bed, data('last', `${LAST}\nprovisioner "local-exec" {\ncommand = "touch approved"\n}`));
  await bed.arrange(['plan', '-out=p']);
  bed.write({ 'main.tf': bed.read('main.tf').replace('approved', 'smuggled') });
  const { stderr } = exited(await bed.tf(['apply', '--heal-plan-out=next', '--heal-report=r.json', 'p']), 1);
  expect(stderr).toContain('main.tf differs');
  expect(idOf(bed, 'last')).toBeUndefined();
  expect(JSON.parse(bed.read('r.json')).outcome).toBe('needs-approval');
  expect(statSync(bed.path('next')).mode & 0o777).toBe(0o600);
  await bed.arrange(['apply', 'next']);
});

test('not-blocked: stops when a target of the rest pulls in what is blocked', async ({ bed }) => {
  // Terraform follows a dependency through a variable's validation, and tf does not.
  const validation = 'validation {\ncondition = var.v != terraform_data.stuck.id\nerror_message = "No."\n}';
  const stuck = data('stuck', provisioner('echo x >> ran; exit 3'));
  flaky(bed, `variable "v" {\ndefault = "a"\n${validation}\n}\n${stuck}${data('late', 'input = var.v')}`);
  expect(exited(await bed.tf(APPLY), 1).stderr).toContain(
    'terraform_data.stuck would be replaced, though tf is skipping it',
  );
  expect(bed.read('ran')).toBe('x\n');
});

test("failed-update-planned: the printed rerun sends a managed application's password that a refused update lost", async ({
  bed,
}) => {
  bed.azure.offer.grants = false;
  bed.configure(APPLICATION);
  await bed.arrange(APPLY);
  bed.configure(APPLICATION.replace('first-password', 'second-password'));
  hurry(bed, 'operation-in-progress');
  refuseWrites(bed, /\/nva$/, BUSY);
  const [flag] = /--heal-[\w=.:-]+\w/.exec(/Next.*/.exec(exited(await bed.tf(APPLY), 1).stderr)[0]);
  exited(await bed.tf([...APPLY, flag]), 0);
  expect(bed.azure.deployed.get(applicationId(bed).toLowerCase()).password.value).toBe('second-password');
});

test.for([
  ['delete', ''],
  [
    'replacement',
    data(
      'x',
      `triggers_replace = 2\ndepends_on = [terraform_data.flaky]\n${provisioner('echo down >> log', 'when = destroy')}`,
    ),
  ],
])('not-spent: does not spend a finished %s again on what a queued run made', async ([, next], { bed }) => {
  const old = data('x', `triggers_replace = 1\n${provisioner('echo down >> log', 'when = destroy')}`);
  bed.write({ 'main.tf': old, '../other/main.tf': old + data('flaky') });
  await bed.arrange(APPLY);
  flaky(bed, next);
  const env = queuedRun(bed);
  const result = await bed.tf(APPLY, { env });
  expect(bed.read('../other.log')).toContain('terraform_data.x: Creation complete');
  expect(result.stdout.match(/terraform_data.x: Destruction complete/g), result.stderr).toHaveLength(1);
});

test.for([[APPLY], [[...APPLY, '-json']], [[...APPLY, '-state=terraform.tfstate']]])(
  'approved-action: deletes nothing because a data file changed during the wait, under %j',
  async ([args], { bed }) => {
    const main = data('db', 'for_each = toset(yamldecode(file("names.yaml")))');
    bed.write({ 'main.tf': main, 'names.yaml': '[a, b]' });
    await bed.arrange(APPLY);
    flaky(bed, main, { wait: '2s' });
    const { stderr } = exited(await applyWith(bed, args, () => bed.write({ 'names.yaml': '[a]' })), 1);
    expect(stderr).toContain('terraform_data.db["b"] would be deleted, which was not approved');
    expect(bed.state()).toHaveProperty(['terraform_data.db["b"]']);
  },
);

test('same-values: stops when a file that the configuration reads has changed', async ({ bed }) => {
  flaky(bed, data('last', `${LAST}\ninput = file("value")`));
  bed.write({ value: 'approved' });
  await bed.arrange(['plan', '-out=p']);
  bed.write({ value: 'smuggled' });
  expect(exited(await bed.tf(['apply', 'p']), 1).stderr).toContain(
    'terraform_data.last would get a different input than was approved',
  );
  expect(idOf(bed, 'last')).toBeUndefined();
});

test("same-start: does not revert somebody's change along with a failed update, under -auto-approve", ({ bed }) =>
  expectLaterChangeKept(bed, APPLY));

test('same-printed-values: under -auto-approve, stops when a retry would print another value', async ({ bed }) => {
  flaky(bed, data('last', `${LAST}\ninput = file("value")`), { wait: '2s' });
  bed.write({ value: 'approved' });
  const { stderr } = exited(await applyWith(bed, APPLY, () => bed.write({ value: 'smuggled' })), 1);
  expect(stderr).toContain('terraform_data.last would get a different input than was approved');
  expect(idOf(bed, 'last')).toBeUndefined();
});

test('same-inputs: stops for a file that changed behind an unknown value', async ({ bed }) => {
  flaky(bed, data('use', `input = "\${terraform_data.flaky.id}/\${file("value")}"`), { wait: '2s' });
  bed.write({ value: 'reviewed' });
  await bed.arrange(['plan', '-out=p']);
  const { stderr } = exited(await applyWith(bed, SAVED, () => bed.write({ value: 'smuggled' })), 1);
  expect(stderr).toContain('A file that the configuration reads has changed');
});

test.for([[SAVED], [APPLY], [['apply', '-auto-approve', '-json']]])(
  'one-value: one uuid() does not become two, under %j',
  async ([args], { bed }) => {
    const main = `locals { password = uuid() }\n${data('vault', 'input = local.password')}${data('server', `input = local.password\n${LAST}`)}`;
    flaky(bed, main, { after: 'terraform_data.vault' });
    if (args === SAVED) await bed.arrange(['plan', '-out=p']);
    const { stderr } = exited(await bed.tf(args), 1);
    expect(stderr).toContain(
      'server would get a different value from uuid() in local.password than terraform_data.vault',
    );
    expect(Object.keys(bed.state())).not.toContain('terraform_data.server');
  },
);

test('only-disposable-taint: never deletes a vault that a half-made create recovered, under auto', ({ bed }) =>
  expectRecoveredVaultKept(bed, AUTO));

test.for(['', 'when = destroy'])(
  'only-known-failures: does not run a second time a script with an unknown error (%s)',
  async (when, { bed }) => {
    const script = data('db', provisioner('echo x >> ran; test -f half || { touch half; exit 3; }', when));
    bed.write({ 'main.tf': script });
    if (when) await bed.arrange(APPLY);
    flaky(bed, script);
    await bed.arrange(['plan', '-out=p', ...(when ? ['-replace=terraform_data.db'] : [])]);
    expect(exited(await bed.tf(SAVED), 1).stderr).toContain(
      'terraform_data.db failed with an error that tf does not know',
    );
    expect(bed.read('ran')).toBe('x\n');
  },
);

const SUBSCRIPTIONS = /service\/apim\/subscriptions\/[^/]+$/;
const keys = (bed) => bed.azure.sideEffects.filter(({ kind }) => kind === 'key');

test('nothing-twice: does not make a second key after a create with an invented name lost its answer', async ({
  bed,
}) => {
  bed.configure(apiSubscription(bed));
  hurry(bed, 'transient-network');
  let first;
  injectFault(bed, { method: 'PUT', path: SUBSCRIPTIONS }, ({ path }, proceed) => {
    if (path !== (first ??= path)) return undefined;
    proceed();
    return failure(504, 'GatewayTimeout', 'The gateway did not receive a response.', { 'retry-after': '0' });
  });
  const { stderr } = exited(await bed.tf(AUTO), 1);
  expect([keys(bed).length, stderr]).toEqual([1, expect.stringContaining('Import or delete any that exists')]);
});

test("nothing-twice: makes no second key after a 409, which may answer the provider's own resend", async ({ bed }) => {
  bed.configure(apiSubscription(bed));
  hurry(bed, 'operation-in-progress');
  let sent = 0;
  injectFault(bed, { method: 'PUT', path: SUBSCRIPTIONS, times: 2 }, (_, proceed) => {
    if (++sent === 2) return failure(...BUSY);
    proceed();
    return failure(504, 'GatewayTimeout', 'The gateway did not receive a response.', { 'retry-after': '0' });
  });
  await bed.arrange(['plan', '-out=p']);
  const { stderr } = exited(await bed.tf(SAVED), 1);
  expect([keys(bed).length, stderr]).toEqual([1, expect.stringContaining('Import or delete any that exists')]);
});

test('no-second-script: does not send a refused delete again once its destroy-time provisioner has run', async ({
  bed,
}) => {
  bed.configure(connector('c', provisioner('echo x >> ran', 'when = destroy')));
  const { id } = bed.azure.addResource(connectorId(bed, 'c'));
  await bed.arrange(['import', 'azurerm_databricks_access_connector.c', id]);
  hurry(bed, 'operation-in-progress');
  injectFault(bed, { method: 'DELETE', times: 1 }, () => failure(...BUSY));
  const { stderr } = exited(await bed.tf(['destroy', '-auto-approve', '-no-color']), 1);
  expect(stderr).toContain('has run its destroy-time provisioner, and would run it again');
  expect([bed.read('ran'), bed.azure.writes()]).toEqual(['x\n', [`DELETE ${id}`]]);
});

test('no-early-delete: at a terminal, warns of a delete whose user failed to update', async ({ bed }) => {
  const user = (name) => connector('user', `tags = { uses = terraform_data.${name}.id }`);
  bed.configure(data('old', 'lifecycle {\ncreate_before_destroy = true\n}') + user('old'));
  await bed.arrange(APPLY);
  bed.configure(data('new') + user('new'));
  hurry(bed, 'operation-in-progress');
  refuseWrites(bed, /user$/, BUSY);
  const terminal = startInTerminal(bed, ['apply']);
  await terminal.answer('Enter a value', 'yes');
  await terminal.answer('Apply this plan?', 'n');
  expect(exited(await terminal.finished, 1).stdout).toMatch(
    /Take a close look[^]*terraform_data.old would be deleted, though \S+user failed to update[^]*Apply this plan\?/,
  );
  expect(idOf(bed, 'old')).toBeDefined();
});

test("no-overwrite: shows what adopting would strip from another team's resource, under -auto-approve", ({ bed }) =>
  expectOverwriteShown(bed, APPLY));

test('nothing-ignored: does not import its own object where ignore_changes keeps out what the create left out, under -auto-approve', ({
  bed,
}) => expectIgnoredTagsRefused(bed, APPLY));

test('nothing-lost: is not green when a changed file drops a create that was still due', async ({ bed }) => {
  flaky(bed, data('db', `${LAST}\nfor_each = toset(yamldecode(file("names.yaml")))`), { wait: '2s' });
  bed.write({ 'names.yaml': '[a, b]' });
  const { stderr } = exited(await applyWith(bed, APPLY, () => bed.write({ 'names.yaml': '[a]' })), 1);
  expect(stderr).toContain('terraform_data.db["b"] was to be created, and no longer would be');
});
