// The three playbooks that find orphans, with their real reads of a simulated Azure.
import { expect, test, vi } from 'vitest';
import { listPlaybooks } from '../../playbooks/index.js';
import { AzureReader } from '../../src/azure/reader.js';
import { connect } from '../azure/connect.js';
import { planned, planOf } from '../support/plans.js';
import { toEvidence } from '../support/playbook-tester.js';

const HOUR = 3_600_000;
const ALICE = 'alice@example.com';
const NETWORKS = 'providers/Microsoft.Network/virtualNetworks';
const placed = { resource_group_name: 'rg-app', location: 'westeurope', tags: null };
const network = (name, change) =>
  planned('create', `azurerm_virtual_network.${name}`, { after: { ...placed, name }, ...change });

/** A lock that was taken an hour ago. */
async function stopApply() {
  const { azure, connection } = await connect();
  const since = Date.now() - HOUR;
  const put = (id, body = {}) => connection.send('arm', `${id}?api-version=2024-01-01`, { method: 'PUT', body });
  const networkId = (name) => `${azure.group}/${NETWORKS}/${name}`;

  async function look(plan, { id = 'already-exists', run = { stoppedApplySince: since }, state } = {}) {
    const playbook = listPlaybooks().find((one) => one.id === id);
    const reader = new AzureReader(connection);
    const given = { plan, run: { startedAt: Date.now() + 1, ...run }, state, subscription: azure.subscriptionId };
    const evidence = { ...toEvidence(playbook, given), azure: async () => reader };
    const seen = await playbook.foresee(plan, evidence);
    const findings = seen.filter((one) => one.cause).map((one) => ({ ...one, playbook: id }));
    const verdicts = await playbook.investigate(findings, evidence);
    const fix = (more) => playbook.fix(findings[0], { ...evidence, verdict: async () => verdicts[0], ...more });
    return { verdicts, fix, owners: verdicts.map(({ ownership }) => ownership?.owner), seen };
  }
  return { azure, connection, since, put, networkId, look };
}

async function makeLayers() {
  const bed = await stopApply();
  const group = `${bed.azure.subscription}/resourceGroups/rg-new`;
  const ids = [
    group,
    `${group}/${NETWORKS}/a`,
    `${group}/${NETWORKS}/a/subnets/s`,
    `${group}/providers/Microsoft.Databricks/accessConnectors/c`,
  ];
  for (const id of ids) await bed.put(id);
  bed.azure.history.age(HOUR / 2);
  const inGroup = (address, after) =>
    planned('create', address, { after: { ...placed, resource_group_name: 'rg-new', ...after } });
  const plan = planOf(
    planned('create', 'azurerm_resource_group.g', { after: { name: 'rg-new' } }),
    inGroup('azurerm_virtual_network.a', { name: 'a' }),
    inGroup('azurerm_subnet.s', { name: 's', virtual_network_name: 'a' }),
    planned('create', 'azapi_resource.c', {
      after: { type: 'Microsoft.Databricks/accessConnectors@2024-05-01', parent_id: group, name: 'c' },
    }),
  );
  return { ...bed, ids, plan };
}

const each = (change) => (history, ids) => ids.forEach((id) => change(history, id));
const [OWN, UNKNOWN, OTHER] = ['stopped-apply', 'unknown', 'other'];
const all = (owner) => Array(4).fill(owner);

test.for([
  ['nothing', () => {}, all(OWN)],
  ['a log of many pages', (history) => (history.pageSize = 2), all(OWN)],
  ['another maker', each((history, id) => history.made(id, { by: ALICE })), all(OTHER)],
  ['an earlier create', (history) => history.age(HOUR), all(UNKNOWN)],
  ['a later writer', each((history, id) => history.wrote(id, { by: ALICE })), all(UNKNOWN)],
  ['an empty log', (history) => (history.isEmpty = true), all(UNKNOWN)],
  ['a 403', (history) => (history.isForbidden = true), all(UNKNOWN)],
  [
    'a writer whom the log lacks so far, and who shows on all but the subnet',
    each((history, id) => ((history.delay = HOUR / 6), history.wrote(id, { by: ALICE }))),
    [UNKNOWN, UNKNOWN, OWN, UNKNOWN],
  ],
])('a group, a network, a subnet and a connector after %s', async ([, change, owners]) => {
  const { azure, ids, plan, look } = await makeLayers();
  change(azure.history, ids);
  const seen = await look(plan);
  expect(seen.owners).toEqual(owners);
  expect(seen.verdicts).toMatchObject(all({ kind: 'repair', adopts: true }));
});

test('a write that Azure refused is no later write', async () => {
  const { azure, ids, plan, look } = await makeLayers();
  azure.history.record({ method: 'PUT', path: ids[1], client: azure.addClient() }, () => ({ status: 403 }));
  expect((await look(plan)).owners).toEqual(all(OWN));
});

test('reads one log and one list of times for all that a group holds', async () => {
  const { azure, networkId, put, look } = await stopApply();
  const names = Array.from({ length: 20 }, (_, index) => `n${index}`);
  for (const name of names) await put(networkId(name));
  azure.pageSize = 1000;
  expect((await look(planOf(...names.map((name) => network(name))))).owners).toEqual(names.map(() => OWN));
  expect(azure.requests.filter(({ url }) => /eventtypes|createdTime/.test(url))).toHaveLength(2);
});

test('goes on without a log that gives no list, and gives it 15 s at most', async () => {
  const { azure, connection, networkId, put, look } = await stopApply();
  await put(networkId('a'));
  azure.intercept({ path: /eventtypes/ }, () => ({ status: 200, body: {} }));
  const within = vi.spyOn(connection, 'within');
  expect((await look(planOf(network('a')))).verdicts).toMatchObject([
    { kind: 'repair', ownership: { owner: UNKNOWN, summary: expect.stringContaining('log could not be read') } },
  ]);
  expect(within.mock.calls).toEqual([[{ patience: 15_000 }]]);
});

test("shows a stranger's tags, and advises another name with no command", async () => {
  const { azure, networkId, look } = await stopApply();
  const tags = { Env: 'prod', later: 'a', owner: 'payments-team', 'hidden-title': 'a' };
  azure.history.made(azure.addResource(networkId('a'), { tags }).id, { by: ALICE, at: Date.now() - 500 * HOUR });
  const change = { after: { ...placed, name: 'a', tags: { env: 'dev' } }, after_unknown: { tags: { later: true } } };
  const { verdicts, fix } = await look(planOf(network('a', change)), { run: {} });
  expect(verdicts[0].ownership).toMatchObject({ owner: OTHER, maker: ALICE });
  expect(verdicts[0].ownership.otherTags).toEqual({ owner: 'payments-team' });
  const advice = `${ALICE} created the existing object, so give the new one another name.`;
  expect(await fix({ isDeclined: true })).toEqual({ advice });
  expect(await fix()).toEqual({
    advice: `${advice} If it is yours after all, --heal-allow=already-exists:azurerm_virtual_network.a lets an apply import it.`,
  });
});

test('gives the command that imports its own, unless the person said no', async () => {
  const { networkId, put, look } = await stopApply();
  await put(networkId('a'));
  const { fix } = await look(planOf(network('a')));
  expect((await fix()).commands).toHaveLength(1);
  expect(await fix({ isDeclined: true })).toEqual({
    advice: 'To leave the existing object alone, give the new one another name.',
  });
});

test.for([
  [OWN, undefined, 'delete it there if it is yours'],
  [OTHER, ALICE, 'Give the new one another name'],
])('refuses a Failed one whose owner is %s', async ([owner, by, next]) => {
  const { azure, networkId, look } = await stopApply();
  azure.history.made(azure.addResource(networkId('a'), { properties: { provisioningState: 'Failed' } }).id, { by });
  expect((await look(planOf(network('a')))).verdicts).toMatchObject([
    { kind: 'refusal', ownership: { owner }, next: expect.stringContaining(next) },
  ]);
});

test.for([
  ['create', 'random_password', true],
  ['no-op', 'random_password', false],
  ['no-op', 'random_password', true, new Set(['random_password.p'])],
  ['create', 'azurerm_key_vault_secret', false],
])('with a %s of its %s, a value is lost: %s', async ([action, type, isLost, created = new Set()]) => {
  const { networkId, put, look } = await stopApply();
  await put(networkId('a'));
  const expressions = { password: { references: [`${type}.p.result`, `${type}.p`] } };
  const resources = [{ mode: 'managed', type: 'azurerm_virtual_network', name: 'a', expressions }];
  const plan = planOf(network('a', { after_unknown: { id: true, password: true } }), planned(action, `${type}.p`));
  const { verdicts } = await look({ ...plan, configuration: { root_module: { resources } } }, { run: { created } });
  const lost =
    'The value of password comes from random_password.p, which this apply creates anew. Azure still has the old value, and an import does not bring that back.';
  expect(verdicts[0].ownership.lost).toEqual(isLost ? [lost] : undefined);
});

test('a generated value is lost too where it passes through another resource', async () => {
  const { networkId, put, look } = await stopApply();
  await put(networkId('a'));
  const reading = (type, name, argument, source) => ({
    mode: 'managed',
    type,
    name,
    expressions: { [argument]: { references: [source] } },
  });
  const resources = [
    reading('azurerm_virtual_network', 'a', 'password', 'terraform_data.t'),
    reading('terraform_data', 't', 'input', 'random_password.p'),
  ];
  const sources = ['terraform_data.t', 'random_password.p'].map((address) => planned('create', address));
  const plan = planOf(network('a', { after_unknown: { password: true } }), ...sources);
  const { verdicts } = await look({ ...plan, configuration: { root_module: { resources } } });
  expect(verdicts[0].ownership.lost).toEqual([expect.stringContaining('comes from random_password.p')]);
});

test('leaves to a person a managed application that the stopped apply left Failed', async () => {
  const { azure, look } = await stopApply();
  const id = `${azure.group}/providers/Microsoft.Solutions/applications/a`;
  azure.history.made(azure.addResource(id, { properties: { provisioningState: 'Failed' } }).id);
  const plan = planOf(planned('create', 'azurerm_managed_application.a', { after: { ...placed, name: 'a' } }));
  expect((await look(plan)).verdicts).toMatchObject([
    {
      actions: [{ kind: 'redeploy' }],
      ownership: { owner: UNKNOWN, summary: expect.stringContaining('this identity') },
    },
  ]);
});

test("finds a subnet's association, and takes it for the stopped apply's if the subnet is", async () => {
  const { networkId, put, look } = await stopApply();
  await put(networkId('a'));
  const [tied, free] = ['tied', 'free'].map((name) => `${networkId('a')}/subnets/${name}`);
  await put(tied, { properties: { routeTable: { id: 'table' } } });
  await put(free, { properties: { networkSecurityGroup: { id: 'group' } } });
  const association = (subnet_id, name) =>
    planned('create', `azurerm_subnet_route_table_association.${name}`, { after: { subnet_id } });
  const plan = planOf(association(tied, 'tied'), association(free, 'free'));
  expect((await look(plan)).verdicts).toMatchObject([
    { actions: [{ kind: 'import', id: tied }], ownership: { owner: OWN } },
  ]);
  expect((await look(plan, { run: {} })).owners).toEqual([UNKNOWN]);
});

test('behind a held lock, offers one that is still being created, and leaves the wait for later', async () => {
  const { azure, networkId, look } = await stopApply();
  azure.addResource(networkId('a'), { properties: { provisioningState: 'Creating' } });
  expect((await look(planOf(network('a')), { run: { isLockedOut: true } })).verdicts).toMatchObject([
    { actions: [{ kind: 'import' }], warning: expect.stringContaining('may still be alive') },
  ]);
});

test('does not take an object that only stale state has at the address for its owner', async () => {
  const { networkId, put, look } = await stopApply();
  await put(networkId('a'));
  const state = { 'azurerm_virtual_network.a': { id: networkId('old') } };
  expect((await look(planOf(network('a')), { state })).verdicts).toMatchObject([{ kind: 'repair' }]);
});

test('warns of a create that collides with nothing, if the stopped apply may have reached it', async () => {
  const { look } = await stopApply();
  const invented = (name) =>
    planned('create', `azurerm_api_management_subscription.${name}`, {
      after: {},
      after_unknown: { subscription_id: true },
    });
  const expressions = { x: { references: ['azurerm_virtual_network.absent'] } };
  const resources = [{ mode: 'managed', type: 'azurerm_api_management_subscription', name: 'later', expressions }];
  const plan = {
    ...planOf(invented('first'), invented('later'), network('absent')),
    configuration: { root_module: { resources } },
  };
  expect((await look(plan)).verdicts).toMatchObject([
    {
      kind: 'warning',
      finding: { address: 'azurerm_api_management_subscription.first' },
      reason: expect.stringContaining('a duplicate'),
    },
  ]);
  expect((await look(plan, { run: {} })).verdicts).toEqual([]);
});

const unnamed = network('random', { after: placed, after_unknown: { name: true } });

test('warns of what the stopped apply made under a lost name, and of nothing else', async () => {
  const { azure, since, networkId, put, look } = await stopApply();
  const elsewhere = `${azure.ensureGroup(`${azure.subscription}/resourceGroups/rg-other`)}/${NETWORKS}/a`;
  const address = `${azure.group}/providers/Microsoft.Network/publicIPAddresses/a`;
  const names = ['lost', 'named', 'imported', 'held', 'gone', 'updated', 'theirs'];
  for (const id of [...names.map(networkId), elsewhere, address]) await put(id);
  azure.resources.delete(networkId('gone').toLowerCase());
  azure.history.made(networkId('updated'), { at: since - HOUR });
  azure.history.made(networkId('theirs'), { by: ALICE });
  for (const name of ['updated', 'theirs']) await put(networkId(name));
  const imported = planned('no-op', 'azurerm_virtual_network.i', { importing: { id: networkId('imported') } });
  const plan = planOf(unnamed, network('named'), imported);
  const state = { 'azurerm_virtual_network.held': { id: networkId('held') } };

  const warnings = (await look(plan, { state })).verdicts.filter(({ kind }) => kind === 'warning');
  expect(warnings).toMatchObject([
    {
      finding: { address: unnamed.address, facts: { unclaimed: [networkId('lost')] } },
      reason: expect.stringContaining(`This identity created ${networkId('lost')} in the six hours`),
    },
  ]);
  expect((await look(plan, { state, run: {} })).verdicts).toMatchObject([{ kind: 'repair' }]);
});

test('finds a group with a lost name, or says that it could not look', async () => {
  const { azure, put, look } = await stopApply();
  const id = `${azure.subscription}/resourceGroups/rg-x7`;
  await put(id);
  const plan = planOf(planned('create', 'azurerm_resource_group.g', { after: {}, after_unknown: { name: true } }));
  expect((await look(plan)).verdicts).toMatchObject([{ finding: { facts: { unclaimed: [id] } } }]);
  azure.history.isForbidden = true;
  expect((await look(plan)).seen.at(-1).unchecked).toMatch(/under another name.*403/);
});

test.for([
  ['its own', () => {}, OWN],
  ["another program's", (azure, id) => azure.history.made(id, { by: azure.addClient() }), OTHER],
  ['one with a 403', (azure) => (azure.history.isForbidden = true), UNKNOWN],
  [
    'one whose later writer the log lacks so far',
    ({ history }, id) => ((history.delay = HOUR / 6), history.wrote(id, { by: ALICE })),
    UNKNOWN,
  ],
])('judges role assignments on a group and on a subscription: %s', async ([, change, owner]) => {
  const { azure, since, look } = await stopApply();
  const changes = [azure.group, azure.subscription].map((scope, index) => {
    const { id, principalId, roleDefinitionId } = azure.addAssignment({ scope });
    azure.history.made(id, { at: since + 1000 });
    change(azure, id);
    const after = { scope, principal_id: principalId, role_definition_id: roleDefinitionId };
    return planned('create', `azurerm_role_assignment.a${index}`, { after });
  });
  expect((await look(planOf(...changes), { id: 'role-assignment-exists' })).owners).toEqual([owner, owner]);
});

test.for([
  ['its own', (azure) => ({ requestorId: azure.caller.objectId }), OWN],
  ["another's", (azure) => ({ requestorId: azure.addClient().objectId }), OTHER],
  ['one whose request is gone', (azure) => ({ requestorId: azure.caller.objectId, requestAgedOut: true }), UNKNOWN],
])('judges a PIM assignment by its request: %s', async ([, fields, owner]) => {
  const { azure, look } = await stopApply();
  const schedule = azure.addSchedule({
    startDateTime: new Date(Date.now() - HOUR / 2).toISOString(),
    ...fields(azure),
  });
  const after = {
    scope: schedule.scope,
    principal_id: schedule.principalId,
    role_definition_id: schedule.roleDefinitionId,
  };
  const plan = planOf(planned('create', 'azurerm_pim_eligible_role_assignment.a', { after }));
  expect((await look(plan, { id: 'pim-exists' })).owners).toEqual([owner]);
});
