import { existsSync, rmSync } from 'node:fs';
import { expect } from 'vitest';
import { failure } from '../azure-simulator/index.js';
import { APPLY, applyWith, AUTO, exited, requireCleanPlan, test } from '../support/e2e.js';
import { BUSY, injectFault, refuseWrites } from '../support/faults.js';
import { startInTerminal } from '../support/pty.js';
import {
  APPLICATION,
  applicationId,
  connector,
  connectorId,
  data,
  flaky,
  hurry,
  provisioner,
  queuedRun,
} from '../support/stacks.js';

const SAVED = ['apply', '-no-color', 'p'];
const BINARIES = ['terraform', 'terraform-1.5', 'tofu'];
const CONNECTOR = 'azurerm_databricks_access_connector';
const CREATE_FIRST = 'lifecycle {\ncreate_before_destroy = true\n}';
const RETRY = { '.tf-heal.yaml': 'retry:\n  - { name: flaky, pattern: "exit status 7", wait: 10ms }\n' };
const once = (mark) => `test -f ${mark} || { touch ${mark}; exit 7; }`;
const onDestroy = (command) => provisioner(command, 'when = destroy');
const log = (bed) => (existsSync(bed.path('log')) ? bed.read('log').trim().split('\n') : []);
const told = ({ code, stdout, stderr }) => `exit ${code}\n${stdout.slice(-1500)}\n${stderr}`;
const outputs = (bed) => JSON.parse(bed.read('terraform.tfstate')).outputs;

/** Azure makes the connector without its tags, and the provider's read after that is refused. */
function halfMake(bed) {
  const id = connectorId(bed, 'c');
  let reads = 0;
  injectFault(bed, { method: 'GET', by: 'provider', path: /\/accessConnectors\/c$/ }, () => {
    if (!bed.azure.resource(id) || ++reads !== 1) return undefined;
    bed.azure.resource(id).tags = {};
    return failure(...BUSY);
  });
  hurry(bed, 'operation-in-progress');
  return id;
}

const application = (more) => APPLICATION.replace('kind = "MarketPlace"', `$&\n${more}`);
const deployedPassword = (bed) => bed.azure.deployed.get(applicationId(bed).toLowerCase()).password.value;

test('refreshes an untainted object though the user gave -refresh=false', async ({ bed }) => {
  bed.configure(connector('c', 'tags = { team = "a" }'));
  const id = halfMake(bed);
  const result = await bed.tf([...AUTO, '-refresh=false']);
  if (result.code === 0) expect(bed.azure.resource(id).tags, told(result)).toEqual({ team: 'a' });
  else expect(bed.read('terraform.tfstate'), told(result)).toContain('"tainted"');
});

test('never untaints the old object when a create_before_destroy replacement made nothing', async ({ bed }) => {
  bed.configure(connector('c', CREATE_FIRST));
  await bed.arrange(['import', `${CONNECTOR}.c`, bed.azure.addResource(connectorId(bed, 'c')).id]);
  await bed.arrange(['taint', `${CONNECTOR}.c`]);
  await bed.arrange(['plan', '-out=p']);
  hurry(bed, 'operation-in-progress');
  injectFault(bed, { method: 'GET', by: 'provider', path: /\/accessConnectors\/c$/, times: 1 }, () => failure(...BUSY));
  const result = await bed.tf([...SAVED, '--heal=auto']);
  const isReplaced = bed.azure.writes().some((write) => write.startsWith('PUT'));
  const isTainted = bed.read('terraform.tfstate').includes('"tainted"');
  expect(isReplaced || (isTainted && result.code === 1), told(result)).toBe(true);
});

test('finishes a renamed create_before_destroy replacement of an object tainted earlier', async ({ bed }) => {
  bed.configure(connector('c', CREATE_FIRST).replace('name = "c"', 'name = "c2"'));
  await bed.arrange(['import', `${CONNECTOR}.c`, bed.azure.addResource(connectorId(bed, 'c')).id]);
  await bed.arrange(['taint', `${CONNECTOR}.c`]);
  hurry(bed, 'operation-in-progress');
  refuseWrites(bed, /\/c2$/, BUSY);
  const result = await bed.tf(AUTO);
  expect(bed.journal()[0].changes, told(result)).toEqual([]);
  exited(result, 0);
});

test.for([
  ['a password that is not marked sensitive, in a saved plan', 'false', [...SAVED, '--heal=auto']],
  ['a sensitive password, under -json', 'true', ['apply', '-auto-approve', '-json', '--heal=auto']],
  ['a sensitive password, under -auto-approve', 'true', AUTO],
])('does not lose, beside a change of tags, %s', async ([, isSensitive, args], { bed }) => {
  bed.azure.offer.grants = false;
  const main = (v) => application(`tags = { v = "${v}" }`).replace('sensitive = true', `sensitive = ${isSensitive}`);
  bed.configure(main(1));
  await bed.arrange(APPLY);
  bed.configure(main(2).replace('first-password', 'second-password'));
  if (args.includes('p')) await bed.arrange(['plan', '-out=p']);
  hurry(bed, 'operation-in-progress');
  refuseWrites(bed, /\/nva$/, BUSY);
  const result = exited(await bed.tf(args), 0);
  expect(deployedPassword(bed), told(result)).toBe('second-password');
});

test('refreshes an untainted object beside a forced redeploy', async ({ bed }) => {
  bed.azure.offer.grants = false;
  // Each stage would pull in the delete of seed[1], so there is none.
  const seed = (v) => data('seed', `count = ${3 - v}\n${CREATE_FIRST}`);
  const app = application('depends_on = [terraform_data.seed]');
  bed.configure(seed(1) + app);
  await bed.arrange(APPLY);
  const made = connector('c', 'tags = { team = "a" }\ndepends_on = [terraform_data.seed]');
  bed.configure(seed(2) + app.replace('first-password', 'second-password') + made);
  const id = halfMake(bed);
  refuseWrites(bed, /\/nva$/, BUSY);
  const result = await bed.tf(AUTO);
  if (result.code === 0) {
    expect([deployedPassword(bed), bed.azure.resource(id).tags], told(result)).toEqual([
      'second-password',
      { team: 'a' },
    ]);
  } else expect(bed.read('terraform.tfstate'), told(result)).toContain('"tainted"');
});

test.for([[SAVED], [APPLY]])(
  'is not green when a replacement whose delete failed half way is no longer planned, under %j',
  async ([args], { bed }) => {
    const agent = (trigger) =>
      data(
        'agent',
        `triggers_replace = ${trigger}\n${provisioner('echo up >> log')}\n${onDestroy('echo down >> log')}\n${onDestroy(once('failed'))}`,
      );
    bed.write({ ...RETRY, 'main.tf': agent('"v1"') });
    await bed.arrange(APPLY);
    bed.write({ 'main.tf': data('version', 'input = "v1"') + agent('terraform_data.version.output') });
    if (args === SAVED) await bed.arrange(['plan', '-out=p']);
    const result = await bed.tf(args);
    expect(log(bed).slice(0, 2)).toEqual(['up', 'down']);
    expect(result.code === 1 || log(bed).at(-1) === 'up', `${log(bed)}\n${told(result)}`).toBe(true);
  },
);

test('does not spend a finished delete of a saved plan again on what a queued run made', async ({ bed }) => {
  bed.configure(connector('c') + data('flaky'), undefined, '../other');
  bed.configure(connector('c'));
  await bed.arrange(APPLY);
  flaky(bed, '');
  await bed.arrange(['plan', '-out=p']);
  const result = await bed.tf(SAVED, { env: queuedRun(bed) });
  expect(bed.read('../other.log')).toContain(`${CONNECTOR}.c: Creation complete`);
  expect(
    bed.azure.writes().filter((write) => write.startsWith('DELETE')),
    told(result),
  ).toHaveLength(1);
});

test.for(['terraform', 'tofu'])(
  'is not green over a failed validation when a stage finishes the rest, on %s',
  async (binary, { startBed }) => {
    const bed = await startBed({ binary });
    const old = (count) => data('old', `count = ${count}\n${onDestroy(once('failed'))}`);
    bed.write({ ...RETRY, 'main.tf': old(1) });
    await bed.arrange(APPLY);
    bed.write({
      'main.tf': `${old(0)}${data('size', 'input = "huge"')}module "m" {\nsource = "./m"\nsize = terraform_data.size.output\n}\n`,
      'm/main.tf': `variable "size" {\nvalidation {\ncondition = var.size == "small"\nerror_message = "It is too big."\n}\n}\n`,
    });
    await bed.arrange(['get']);
    const result = await bed.tf(APPLY);
    expect(result.stderr, told(result)).toContain('It is too big');
    exited(result, 1);
  },
);

test.for(BINARIES)('destroy ends with an empty state, on %s', async (binary, { startBed }) => {
  const bed = await startBed({ binary });
  bed.write({
    ...RETRY,
    'peer.tfstate': '{"version":4,"serial":1,"lineage":"x","outputs":{}}',
    'main.tf':
      'data "terraform_remote_state" "peer" {\nbackend = "local"\nconfig = { path = "peer.tfstate" }\n}\n' +
      data('a', `input = data.terraform_remote_state.peer.backend\n${onDestroy(`${once('failed')}; echo a >> log`)}`) +
      data('b', `depends_on = [terraform_data.a]\n${onDestroy('echo b >> log')}`),
  });
  bed.write({ failed: '' });
  await bed.arrange(APPLY);
  await bed.arrange(['destroy', '-auto-approve']);
  expect(bed.state(), 'plain terraform').toEqual({});
  for (const name of ['failed', 'log']) rmSync(bed.path(name));
  await bed.arrange(APPLY);
  const result = exited(await bed.tf(['destroy', '-auto-approve', '-no-color']), 0);
  expect([log(bed), Object.keys(bed.state())], told(result)).toEqual([['b', 'a'], []]);
});

test.for(BINARIES)('a targeted destroy stays within its targets, on %s', async (binary, { startBed }) => {
  const bed = await startBed({ binary });
  const main = data('a', `count = 2\n${onDestroy(once('failed'))}`) + data('keep');
  bed.write({ ...RETRY, 'main.tf': `${main}output "o" { value = terraform_data.keep.id }\n` });
  await bed.arrange(APPLY);
  exited(await bed.tf(['destroy', '-auto-approve', '-no-color', '-target', 'terraform_data.a[1]']), 0);
  expect(Object.keys(bed.state())).toEqual(['terraform_data.a[0]', 'terraform_data.keep']);
  expect(Object.keys(outputs(bed))).toEqual(['o']);
});

test.for([
  ['terraform', APPLY],
  ['terraform', SAVED],
  ['terraform', ['apply', '-auto-approve', '-json']],
  ['tofu', [...APPLY, '-concise']],
  ['tofu', ['apply', '-auto-approve', '-json']],
])('moves, forgets and writes outputs across a retry, on %s under %j', async ([binary, args], { startBed }) => {
  const bed = await startBed({ binary });
  const gone = (count) => data('gone', `count = ${count}\n${onDestroy(once('failed'))}`);
  bed.write({ ...RETRY, 'main.tf': gone(1) + data('before') + data('left') + 'output "old" { value = 1 }\n' });
  await bed.arrange(APPLY);
  const { id } = bed.state()['terraform_data.before'];
  const keep = binary === 'tofu' ? '' : 'lifecycle {\ndestroy = false\n}';
  bed.write({
    'main.tf': `${gone(0)}${data('after')}${data('late', 'depends_on = [terraform_data.gone]')}
moved {\nfrom = terraform_data.before\nto = terraform_data.after\n}
removed {\nfrom = terraform_data.left\n${keep}\n}
output "new" { value = terraform_data.late.id }\n`,
  });
  if (args === SAVED) await bed.arrange(['plan', '-out=p']);
  const { stdout } = exited(await bed.tf(args), 0);
  expect(stdout).not.toContain('terraform_data.left: Destroying');
  expect(bed.state()['terraform_data.after'].id).toBe(id);
  expect(Object.keys(outputs(bed))).toEqual(['new']);
  await requireCleanPlan(bed);
});

test.for(BINARIES)('keeps unchanged outputs when a stage is all, on %s', async (binary, { startBed }) => {
  const bed = await startBed({ binary });
  const main = (count) =>
    `${data('gone', `count = ${count}\n${onDestroy(once('failed'))}`)}${data('keep')}
output "a" { value = terraform_data.keep.id }\noutput "b" { value = length(terraform_data.gone) < 5 }\n`;
  bed.write({ ...RETRY, 'main.tf': main(1) });
  await bed.arrange(APPLY);
  const before = outputs(bed);
  bed.write({ 'main.tf': main(0) });
  exited(await bed.tf(APPLY), 0);
  expect(outputs(bed)).toEqual(before);
  await requireCleanPlan(bed);
});

const triggered = (v) =>
  data('source', `input = ${v}`) +
  data(
    'follower',
    `depends_on = [terraform_data.flaky]\n${provisioner('echo made >> log')}\nlifecycle {\ncreate_before_destroy = true\nreplace_triggered_by = [terraform_data.source]\n}`,
  );

test.for(BINARIES)('at a terminal, keeps a trigger and the targets, on %s', async (binary, { startBed }) => {
  const bed = await startBed({ binary });
  bed.write({ 'main.tf': triggered(1).replace('terraform_data.flaky', '') });
  await bed.arrange(APPLY);
  flaky(bed, triggered(2) + data('other'), { failures: 2 });
  const terminal = startInTerminal(bed, ['apply', '-target=terraform_data.follower']);
  await terminal.answer('Enter a value', 'yes');
  await terminal.answer('Apply this plan?', 'y');
  exited(await terminal.finished, 0);
  expect([log(bed), bed.state()['terraform_data.other']]).toEqual([['made', 'made'], undefined]);
});

test.for(['', 'n', '\x03', '\x04'])('at a terminal, %j does not go on with a destroy', async (reply, { bed }) => {
  bed.write({ ...RETRY, 'main.tf': data('a', onDestroy(once('failed'))) });
  await bed.arrange(APPLY);
  const terminal = startInTerminal(bed, ['destroy']);
  await terminal.answer('Enter a value', 'yes');
  await terminal.answer('Apply this plan?', reply);
  expect((await terminal.finished).code).not.toBe(0);
  expect(Object.keys(bed.state())).toEqual(['terraform_data.a']);
});

test('at a terminal, a second yes typed ahead does not approve a plan that nobody saw', async ({ bed }) => {
  bed.write({ 'main.tf': data('db', 'count = tonumber(file("n"))'), n: '1' });
  await bed.arrange(APPLY);
  const slow = data('slow', provisioner('printf 0 > n; until test -f go; do sleep 0.1; done'));
  flaky(bed, data('db', 'count = tonumber(file("n"))') + slow, { after: 'terraform_data.slow' });
  const terminal = startInTerminal(bed, ['apply']);
  await terminal.answer('Enter a value', 'yes');
  await terminal.answer('terraform_data.slow: Creating', 'yes');
  // The echo shows that the terminal holds the second yes.
  await terminal.see('yes');
  bed.write({ go: '' });
  await terminal.answer('Apply this plan?', 'n');
  const result = exited(await terminal.finished, 1);
  expect(result.stdout).toContain('You declined the plan');
  expect(Object.keys(bed.state()), told(result)).toContain('terraform_data.db[0]');
});

test('does not apply values from a variable file that was edited during the wait', async ({ bed }) => {
  flaky(bed, `variable "v" {}\n${data('late', 'input = var.v\ndepends_on = [terraform_data.flaky]')}`, { wait: '2s' });
  bed.write({ '../env.tfvars': 'v = "approved"\n' });
  const result = await applyWith(bed, [...APPLY, '-var-file=../env.tfvars'], () =>
    bed.write({ '../env.tfvars': 'v = "edited"\n' }),
  );
  expect(bed.state()['terraform_data.late']?.input.value, told(result)).not.toBe('edited');
});

test.for(['', 'when = destroy'])(
  'does not run again a script whose unknown error -consolidate-errors hid (%s)',
  async (when, { startBed }) => {
    const bed = await startBed({ binary: 'tofu' });
    const script = (v) =>
      data(
        'z',
        `triggers_replace = ${v}\n${provisioner('echo x >> log; test ! -f armed || { rm armed; exit 3; }', when)}`,
      );
    bed.write({ 'z.tf': script(1) });
    await bed.arrange(APPLY);
    flaky(bed, '');
    bed.write({ 'z.tf': script(2), armed: '', log: '' });
    const result = await bed.tf([...APPLY, '-consolidate-errors']);
    expect(log(bed), told(result)).toEqual(['x']);
  },
);

const ODD_KEYS = String.raw`["a b", "a\"b", "a]b,", "é", "a\\b", "$${'$'}{x}", "a: Creating...", "a\nb", "/s/x|y"]`;

test.for([
  ['terraform', ['apply', '-auto-approve']],
  ['terraform-1.5', ['apply', '-auto-approve', '-json']],
  ['tofu', APPLY],
])('keeps the triggers of odd keys, on %s under %j', async ([binary, args], { startBed }) => {
  const bed = await startBed({ binary });
  const main = (v) => triggered(v).replace('depends_on', () => `for_each = toset(${ODD_KEYS})\ndepends_on`);
  bed.write({ 'main.tf': main(1).replace('terraform_data.flaky', '') });
  await bed.arrange(APPLY);
  flaky(bed, main(2));
  const result = exited(await bed.tf(args), 0);
  expect(log(bed), told(result)).toHaveLength(18);
});

test('is not green when a vault was deleted and its purge failed', async ({ bed }) => {
  const { azure } = bed;
  bed.configure(
    `resource "azurerm_key_vault" "app" {\n name = "kv-app"\n resource_group_name = "rg-app"\n location = "westeurope"\n tenant_id = "${azure.tenant}"\n sku_name = "standard"\n public_network_access_enabled = false\n}\n`,
  );
  const sku = { family: 'A', name: 'standard' };
  const { id } = azure.addResource(`${azure.group}/providers/Microsoft.KeyVault/vaults/kv-app`, {
    properties: {
      tenantId: azure.tenant,
      sku,
      enableSoftDelete: true,
      publicNetworkAccess: 'Disabled',
      vaultUri: `${azure.url}/`,
    },
  });
  await bed.arrange(['import', 'azurerm_key_vault.app', id]);
  hurry(bed, 'operation-in-progress');
  injectFault(bed, { method: 'POST', path: /\/purge$/, times: 1 }, () => failure(...BUSY));
  const result = await bed.tf(['destroy', '-auto-approve', '-no-color']);
  expect(
    azure.writes().filter((write) => write.endsWith('/purge')),
    told(result),
  ).not.toEqual([]);
  expect(result.code === 1 || azure.deletedVaults.length === 0, told(result)).toBe(true);
});

test('at a terminal, finishes a half-made object within its targets', async ({ bed }) => {
  bed.configure(connector('c', 'tags = { team = "a" }') + data('other'));
  const id = halfMake(bed);
  const terminal = startInTerminal(bed, ['apply', `-target=${CONNECTOR}.c`, '--heal=auto']);
  await terminal.answer('Enter a value', 'yes');
  await terminal.answer('Apply this plan?', 'y');
  exited(await terminal.finished, 0);
  expect([bed.azure.resource(id).tags, Object.keys(bed.state())]).toEqual([{ team: 'a' }, [`${CONNECTOR}.c`]]);
});
