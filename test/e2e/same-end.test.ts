// A heal ends where the approved apply would have ended, or it stops.
import { expect } from 'vitest';
import { TF } from '../support/bed.js';
import { APPLY, AUTO, exited, test } from '../support/e2e.js';
import { failPoll } from '../support/faults.js';
import { expectIgnoredTagsRefused } from '../support/shared-cases.js';
import { connector, connectorId, data, flaky, provisioner } from '../support/stacks.js';

const SAVED = ['apply', '-no-color', 'p'];
const JSON_APPLY = ['apply', '-auto-approve', '-json'];
const LATE = 'depends_on = [terraform_data.flaky]';

async function apply(bed, args) {
  if (args === SAVED) await bed.arrange(['plan', '-out=p']);
  return bed.tf(args);
}

test.for([
  ['core::uuid()', 'locals { shared = core::uuid() }', {}, SAVED],
  ['an override', 'locals { shared = "fixed" }', { 'a_override.tf': 'locals { shared = uuid() }' }, SAVED],
  ['plantimestamp() beside an unknown id', 'locals { shared = plantimestamp() }', {}, SAVED],
  ['plantimestamp() under -json', 'locals { shared = plantimestamp() }', {}, JSON_APPLY],
])('does not make two of one value from %s', async ([, locals, files, args], { bed }) => {
  bed.write(files);
  const server = data('server', 'input = "${terraform_data.flaky.id}/${local.shared}"');
  flaky(bed, `${locals}\n${data('vault', 'input = local.shared')}${server}`, { after: 'terraform_data.vault' });
  expect(exited(await apply(bed, args), 1).stderr).toContain('server would get a different value from');
  expect(Object.keys(bed.state())).not.toContain('terraform_data.server');
});

test('keeps no follow-up plan that would split a value', async ({ bed }) => {
  const once = 'input = local.password\nlifecycle { ignore_changes = [input] }';
  const server = data('server', `${once}\ndepends_on = [azurerm_databricks_access_connector.c]`);
  bed.configure(`locals { password = uuid() }\n${data('vault', once)}${server}${connector('c')}`);
  await bed.arrange(['plan', '-out=p']);
  bed.azure.addResource(connectorId(bed, 'c'));
  const { stderr } = exited(await bed.tf(['apply', '-no-color', '--heal-plan-out=rest', 'p']), 1);
  expect(stderr).toContain('Each apply generates a new value');
  expect(bed.files()).not.toContain('rest');
});

test('warns of the split too after an error that has no repair', async ({ bed }) => {
  const stuck = data('stuck', `depends_on = [terraform_data.vault]\n${provisioner('exit 3')}`);
  const server = data('server', 'input = local.password\ndepends_on = [terraform_data.stuck]');
  bed.write({ 'main.tf': `locals { password = uuid() }\n${data('vault', 'input = local.password')}${stuck}${server}` });
  expect(exited(await apply(bed, SAVED), 1).stderr).toContain('terraform_data.server would get a different value');
});

test.for([[SAVED], [APPLY]])(
  'heals where the time of each plan gives the same value, under %j',
  async ([args], { bed }) => {
    const users = data('first', 'input = local.century') + data('second', `input = local.century\n${LATE}`);
    flaky(bed, `locals { century = substr(plantimestamp(), 0, 2) }\n${users}`, { after: 'terraform_data.first' });
    exited(await apply(bed, args), 0);
    expect(bed.state()['terraform_data.second'].input).toEqual(bed.state()['terraform_data.first'].input);
  },
);

test('heals a saved plan whose tags hold the time of the plan', async ({ bed }) => {
  bed.configure('');
  const wait = data('wait', provisioner('sleep 1'));
  flaky(bed, wait + connector('c', `tags = { at = plantimestamp() }\n${LATE}`), { after: 'terraform_data.wait' });
  exited(await apply(bed, SAVED), 0);
  expect(bed.azure.resource(connectorId(bed, 'c')).tags.at).toMatch(/^\d{4}-/);
});

test.for([[SAVED], [APPLY]])(
  'what runs on every apply runs once, and the heal is green, under %j',
  async ([args], { bed }) => {
    const build = data('build', `triggers_replace = timestamp()\n${provisioner('echo ran >> log')}`);
    const release = data('release', `input = [terraform_data.build.id, uuid()]\n${LATE}`);
    flaky(bed, build + release, { after: 'terraform_data.build' });
    exited(await apply(bed, args), 0);
    const state = bed.state();
    expect([bed.read('log'), state['terraform_data.release'].input.value[0]]).toEqual([
      'ran\n',
      state['terraform_data.build'].id,
    ]);
  },
);

const remoteState = (value) =>
  JSON.stringify({ version: 4, serial: 1, lineage: 'x', outputs: { sku: { value, type: 'string' } } });
const PEER = 'data "terraform_remote_state" "peer" {\nbackend = "local"\nconfig = { path = "peer" }\n}\n';

test.for([
  ['a file', 'file("sku")', APPLY],
  ['a file, under -json', 'file("${path.module}/sku")', JSON_APPLY],
  ['a file whose path only terraform can work out', 'file(lower("../SKU"))', APPLY],
  ['a file behind a sensitive value', 'sensitive(file("sku"))', APPLY],
  ['a remote state', 'data.terraform_remote_state.peer.outputs.sku', APPLY],
  ['a remote state, under -json', 'data.terraform_remote_state.peer.outputs.sku', JSON_APPLY],
])('under -auto-approve, stops for %s that changed during the apply', async ([, source, args], { bed }) => {
  const edit = data('edit', provisioner('printf Basic > sku; printf Basic > ../sku; cat basic > peer'));
  bed.write({ sku: 'Premium', '../sku': 'Premium', peer: remoteState('Premium'), basic: remoteState('Basic') });
  const database = data('database', `input = { sku = ${source}, network = terraform_data.flaky.id }`);
  flaky(bed, PEER + edit + database, { after: 'terraform_data.edit' });
  expect(exited(await bed.tf(args), 1).stderr).toContain('goes beyond the approved plan');
  expect(Object.keys(bed.state())).not.toContain('terraform_data.database');
});

test.for([[SAVED], [APPLY]])(
  'stops for a data source that the apply had read, and that changed, under %j',
  async ([args], { bed }) => {
    bed.write({ peer: remoteState('Premium'), basic: remoteState('Basic') });
    const peer = PEER.replace('backend', 'depends_on = [terraform_data.first]\nbackend');
    const input = 'input = data.terraform_remote_state.peer.outputs.sku';
    const users = data('vault', `${input}\n${provisioner('cat basic > peer')}`) + data('server', `${input}\n${LATE}`);
    flaky(bed, data('first') + peer + users, { after: 'terraform_data.vault' });
    expect(exited(await apply(bed, args), 1).stderr).toContain('depends on data.terraform_remote_state.peer');
    expect(Object.keys(bed.state())).not.toContain('terraform_data.server');
  },
);

test('under -json, stops for a changed file outside the directory, whose path comes from for_each', async ({ bed }) => {
  bed.write({ '../skus/a': 'Premium' });
  const database = data('database', `for_each = { a = "../skus/a" }\ninput = file(each.value)\n${LATE}`);
  flaky(bed, data('edit', provisioner('printf Basic > ../skus/a')) + database, { after: 'terraform_data.edit' });
  bed.write({ 'main.tf': bed.read('main.tf').replaceAll('failed0', '../failed0') });
  expect(exited(await bed.tf(JSON_APPLY), 1).stderr).toMatch(/depends on \S*skus\/a/);
});

test("does not take the run's own output for a changed template", async ({ bed }) => {
  bed.write({ 'a.tpl': 'id ${id}' });
  const input = 'input = templatefile("${path.module}/${each.value}", { id = terraform_data.flaky.id })';
  flaky(bed, data('policy', `for_each = { a = "a.tpl" }\n${input}`), {});
  bed.write({ 'main.tf': bed.read('main.tf').replaceAll('failed0', '../failed0') });
  await bed.arrange(['plan', '-out=p']);
  exited(await bed.spawn('/bin/sh', ['-c', `${TF} apply p > apply.txt 2> errors.txt`]).finished, 0);
});

test('nor a changed script for that output', async ({ bed }) => {
  bed.write({ 'a.sh': 'echo Premium', '../b.sh': 'echo "azurerm_thing.db: Creating..."\necho Basic' });
  const database = data('database', `for_each = { a = "a.sh" }\ninput = file(each.value)\n${LATE}`);
  flaky(bed, data('edit', provisioner('cat ../b.sh > a.sh')) + database, { after: 'terraform_data.edit' });
  bed.write({ 'main.tf': bed.read('main.tf').replaceAll('failed0', '../failed0') });
  expect(exited(await bed.tf(JSON_APPLY), 1).stderr).toMatch(/depends on \S*a\.sh/);
});

test('under -auto-approve, goes on beside files that change and that no hidden value reads', async ({ bed }) => {
  bed.write({ 'skus/a': 'Premium', script: 'true' });
  const tags = 'tags = { at = plantimestamp() }';
  const late = data('late', `input = file(lower("SKUS/A"))\n${provisioner('${file("script")}')}\n${LATE}`);
  const noise = data('noise', provisioner('echo x > output.txt; sleep 1'));
  bed.configure('');
  flaky(bed, late + noise + connector('c', `${tags}\n${LATE}`), { after: 'terraform_data.noise' });
  exited(await bed.tf(APPLY), 0);
});

test('does not import its own object in place of a create that has a provisioner', async ({ bed }) => {
  bed.configure(connector('c', provisioner('touch ran')));
  failPoll(bed);
  const { stderr } = exited(await bed.tf(AUTO), 1);
  expect([bed.state(), stderr]).toEqual([{}, expect.stringContaining('It has a provisioner')]);
  expect(stderr).not.toMatch(/terraform .*import /);
});

test('nor where ignore_changes keeps out of the update what the create left out, under a saved plan', ({ bed }) =>
  expectIgnoredTagsRefused(bed, SAVED));
