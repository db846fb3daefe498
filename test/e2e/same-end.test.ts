// A heal ends where the approved apply would have ended, or it stops.
import { expect } from 'vitest';
import { failure } from '../azure-simulator/index.js';
import { startOperation } from '../azure-simulator/replies.js';
import { apiSubscription } from '../azure-simulator/stacks.js';
import { APPLY, AUTO, exited, test } from '../support/e2e.js';
import { BUSY, refuseWrites } from '../support/faults.js';
import { connector, connectorId, data, flaky, hurry, provisioner } from '../support/stacks.js';

const SAVED = ['apply', '-no-color', 'p'];
const JSON_APPLY = ['apply', '-auto-approve', '-json'];
const LATE = 'depends_on = [terraform_data.flaky]';

async function apply(bed, args) {
  if (args === SAVED) await bed.arrange(['plan', '-out=p']);
  return bed.tf(args);
}

test.for([[SAVED], [APPLY], [JSON_APPLY]])('one uuid() does not become two, under %j', async ([args], { bed }) => {
  const main = `locals { password = uuid() }\n${data('vault', 'input = local.password')}${data('server', `input = local.password\n${LATE}`)}`;
  flaky(bed, main, { after: 'terraform_data.vault' });
  const { stderr } = exited(await apply(bed, args), 1);
  expect(stderr).toContain('server would get another value from uuid() in local.password than terraform_data.vault');
  expect(Object.keys(bed.state())).not.toContain('terraform_data.server');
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
  expect(exited(await bed.tf(args), 1).stderr).toContain('goes beyond what was approved');
  expect(Object.keys(bed.state())).not.toContain('terraform_data.database');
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

const SUBSCRIPTIONS = /service\/apim\/subscriptions\/[^/]+$/;
const keys = (bed) => bed.azure.sideEffects.filter(({ kind }) => kind === 'key');

test('does not make a second key after a create with an invented name lost its answer', async ({ bed }) => {
  bed.configure(apiSubscription(bed));
  hurry(bed, 'transient-network');
  let first;
  bed.azure.intercept({ method: 'PUT', path: SUBSCRIPTIONS }, ({ path }, proceed) => {
    if (path !== (first ??= path)) return undefined;
    proceed();
    return failure(504, 'GatewayTimeout', 'The gateway did not receive a response.', { 'retry-after': '0' });
  });
  const { stderr } = exited(await bed.tf(AUTO), 1);
  expect([keys(bed).length, stderr]).toEqual([1, expect.stringContaining('Import or delete it')]);
});

test('sends such a create again after Azure refused it', async ({ bed }) => {
  bed.configure(apiSubscription(bed));
  hurry(bed, 'operation-in-progress');
  refuseWrites(bed, SUBSCRIPTIONS, BUSY);
  exited(await bed.tf(APPLY), 0);
  expect(keys(bed)).toHaveLength(1);
});

/** Azure makes the connector, without its tags, and the provider's poll fails. */
function failPoll(bed) {
  hurry(bed, 'transient-network');
  bed.azure.intercept({ method: 'PUT', by: 'provider', path: /\/c$/, times: 1 }, ({ path }, proceed) => {
    const reply = proceed();
    bed.azure.resource(connectorId(bed, 'c')).tags = {};
    const error = { code: 'InternalServerError', message: 'An internal error occurred.' };
    return { ...reply, status: 201, headers: startOperation(bed.azure, path, error) };
  });
}

test('does not import its own object in place of a create that has a provisioner', async ({ bed }) => {
  bed.configure(connector('c', provisioner('touch ran')));
  failPoll(bed);
  const { stderr } = exited(await bed.tf(AUTO), 1);
  expect([bed.state(), stderr]).toEqual([{}, expect.stringContaining('It has a provisioner')]);
  expect(stderr).not.toMatch(/terraform .*import /);
});

test.for([[SAVED], [APPLY]])(
  'nor where ignore_changes keeps out of the update what the create left out, under %j',
  async ([args], { bed }) => {
    bed.configure(connector('c', 'tags = { team = "a" }\nlifecycle {\nignore_changes = [tags]\n}'));
    failPoll(bed);
    bed.env.TF_HEAL = 'auto';
    expect(exited(await apply(bed, args), 1).stderr).toContain('would be imported without its tags');
  },
);
