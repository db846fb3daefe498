// The lasting fix of each built-in playbook, for code that the end-to-end tests cannot run or need not.
import { describe, expect, test } from 'vitest';
import { listPlaybooks } from '../../playbooks/index.js';
import { requireValidFix } from '../../src/engine/investigate/fix-shape.js';
import { parseAddress } from '../../src/support/address.js';
import { azapiAssignment } from '../support/azapi.js';
import { openPatcher, SUBSCRIPTION } from '../support/patcher.js';
import { planned, planOf } from '../support/plans.js';
import { found, toEvidence } from '../support/playbook-tester.js';

const GROUP = `/subscriptions/${SUBSCRIPTION}/resourceGroups/rg`;
const [CLIENT, OBJECT] = ['c', 'b'].map((digit) => SUBSCRIPTION.replaceAll('1', digit));
const [A, B, AZAPI] = ['azurerm_thing.a', 'azurerm_thing.b', 'azapi_resource.a'];
const idOf = (name) => `${GROUP}/providers/A.B/things/${name}`;
const block = (address, body = '') => `resource "${address.replace('.', '" "')}" {\n${body}\n}\n`;
const lock = (version) => ({
  '.terraform.lock.hcl': `provider "registry.terraform.io/hashicorp/azurerm" {\n  version = "${version}"\n}\n`,
});

/** A plan whose configuration has these blocks, each with what its `input` refers to. */
function configured(blocks, ...changes) {
  const resources = Object.entries(blocks).map(([address, references]) => {
    const { mode, type, name } = parseAddress(address);
    return { address, mode, type, name, expressions: { input: { references } } };
  });
  return { ...planOf(...changes), configuration: { root_module: { resources } } };
}

async function fixOf(id, address, { main = '', files, facts = {}, text = '', verdict, more, ...given } = {}) {
  const playbook = listPlaybooks().find((one) => one.id === id);
  const evidence = {
    ...toEvidence(playbook, given),
    code: openPatcher({ 'main.tf': main, ...files }).patcher.readCode(given.plan),
    verdict: async () => verdict ?? { kind: 'repair', actions: [] },
    ...more,
  };
  return requireValidFix(await playbook.fix({ playbook: id, address, facts, diagnostic: { text } }, evidence));
}

describe("another provider's resource is never given azurerm's arguments", () => {
  const grant = (more) =>
    planOf(planned('create', AZAPI, { after: azapiAssignment({ scope: GROUP, principalId: CLIENT }, 'n', more) }));
  const identity = { 'azurerm_user_assigned_identity.a': { client_id: CLIENT, principal_id: OBJECT } };
  const main = `provider "azapi" {\n  skip_provider_registration = true\n}\n${block(AZAPI, 'body = {}')}`;

  test.for([
    [
      'principal-not-replicated',
      `Use the object id ${OBJECT} in place of ${CLIENT}`,
      { plan: grant(), state: identity },
    ],
    ['principal-not-replicated', 'properties.principalType in its body', { plan: grant() }],
    ['principal-not-replicated', 'error_message_regex', { plan: grant({ principalType: 'Group' }) }],
    ['principal-not-replicated', 'in a configuration that is applied earlier', { address: 'azuread_group_member.a' }],
    ['provider-not-registered', 'unless skip_provider_registration', { facts: { namespace: 'Microsoft.App' } }],
    ['pim-exists', 'in one place only', { more: { isHealed: true } }],
    ['soft-deleted', 'Give each new object a name', {}],
    ['managed-app-role-exists', 'Ask the publisher', { plan: planOf(planned('update', AZAPI)) }],
    ['role-assignment-churn', 'Take the principal from', { plan: planOf(planned(['delete', 'create'], AZAPI)) }],
  ])('%s: %s', async ([id, words, { address = AZAPI, ...given }]) => {
    const { advice, patches = [] } = await fixOf(id, address, { main, files: lock('3.80.0'), ...given });
    expect([advice, patches]).toEqual([expect.stringContaining(words), []]);
    expect(advice).not.toMatch(
      /azurerm|principal_(?:id|type)|parameter_values|resource_providers_to_register|features/,
    );
  });
});

describe('advice is for this code', () => {
  const VAULT = 'azurerm_key_vault.a';
  const PIM = 'azurerm_pim_active_role_assignment.a';
  const deleting = (id) => [
    planned('delete', A, { before: { id: idOf('a') } }),
    planned('delete', B, { before: { id } }),
  ];
  const held = (blocks) => ({
    facts: { holders: [`${idOf('b')}/parts/1`] },
    plan: configured(blocks, ...deleting(idOf('b'))),
  });
  const locked = (blocks) => ({
    facts: { scopes: [GROUP] },
    plan: configured(blocks, ...deleting(`${GROUP}/providers/Microsoft.Authorization/locks/l`)),
  });
  const late = (references) => ({
    ...{ facts: { name: 'b' }, state: { [B]: { id: idOf('b') } }, run: { created: new Set([B]) } },
    plan: configured({ [A]: references, [B]: [] }, planned('create', A), planned('create', B)),
  });
  const first = { kind: 'repair', actions: [{ kind: 'apply-first', targets: [`${B}[0]`] }] };

  test.for([
    ['pim-exists', /^Upgrade azurerm from 3.80.0/, { address: PIM, files: lock('3.80.0'), more: { isHealed: true } }],
    [
      'pim-exists',
      /^If this PIM assignment is also created in the portal/,
      { address: PIM, files: lock('4.74.0'), more: { isHealed: true } },
    ],
    ['soft-deleted', /^Set key_vault/, { address: VAULT, main: 'locals { recover_soft_deleted_key_vaults = false }' }],
    ['soft-deleted', /^Give each/, { address: VAULT }],
    ['already-exists', /^An import alone would not/, {}],
    ['needs-init', /^Run init before apply in each new checkout.$/, { facts: 'install' }],
    ['needs-init', /Keep .terraform.lock.hcl/, { facts: 'install', hasLockFile: false }],
    ['identity-not-yet-known', /has azurerm_thing.b without the identity/, { verdict: first }],
    [
      'inconsistent-final-plan',
      /^azurerm 4.74.0 changed its plan for tags of this azurerm_thing. If/,
      { files: lock('4.74.0'), text: 'an invalid new value for .tags: was' },
    ],
    ['dependency-in-use', /^Make azurerm_thing.b refer to azurerm_thing.a/, held({ [A]: [], [B]: [] })],
    ['dependency-in-use', /^Terraform deletes azurerm_thing.b first/, held({ [A]: [], [B]: [A] })],
    ['dependency-in-use', /^$/, held({})],
    ['lock-removed', /^Make azurerm_thing.b depend on azurerm_thing.a through/, locked({ [A]: [], [B]: [] })],
    ['lock-removed', /^$/, locked({ [A]: [] })],
    ['resource-not-yet-visible', /^Make azurerm_thing.a depend on azurerm_thing.b/, late([])],
    ['resource-not-yet-visible', /^Terraform waits for azurerm_thing.b already/, late([B])],
    ['resource-not-yet-visible', /^Check its name.$/, { verdict: { kind: 'refusal', next: 'Check its name.' } }],
  ])('%s: %s', async ([id, words, { address = A, ...given }]) => {
    expect((await fixOf(id, address, given)).advice).toMatch(words);
  });
});

test.for(['already-exists', 'role-assignment-exists', 'pim-exists'])('%s gives a command, and no patch', async (id) => {
  const verdict = { kind: 'repair', actions: [{ kind: 'import', address: A, id: idOf('a') }] };
  const { patches, commands, advice } = await fixOf(id, A, { verdict });
  expect([patches, commands]).toEqual([undefined, [['tf', 'apply', `--heal-allow=${id}:${A}`]]]);
  expect(advice).toContain(`If ${idOf('a')} is yours, import it once`);
});

test.for([
  ['azurerm_thing.b.identity[0].principal_id', 'ServicePrincipal'],
  ['data.terraform_remote_state.b.outputs.admin_identity.object_id', undefined],
])('the principal_type of %s is %s', async ([source, type]) => {
  const address = 'azurerm_role_assignment.a';
  const { patches } = await fixOf('principal-not-replicated', address, {
    main: block(address, `principal_id = ${source}`),
  });
  expect(patches?.[0].edits[0].value).toBe(type);
});

test.for([
  ['tier', 'standard', true],
  ['adminPassword', 'hunter2', false],
  ['admin', { name: 'root', password: 'hunter2' }, false],
  ['storage', 'AccountName=a;AccountKey=aHVudGVyMg==', false],
])('a plain parameter %s is written only if it is no secret', async ([name, value, isWritten]) => {
  const address = 'azurerm_managed_application.a';
  const values = { id: idOf('a'), parameter_values: '{}' };
  const { patches, advice } = await fixOf('managed-app-role-exists', address, {
    plan: planOf(planned('update', address, { before: values, after: values })),
    azure: { read: found({ properties: { parameters: { [name]: { type: 'String', value } } } }) },
  });
  expect([Boolean(patches), advice.includes('from a sensitive variable')]).toEqual([isWritten, !isWritten]);
});

test('a setting that somebody changed since the last apply is not ignored, as one that Azure returned then is', async () => {
  const address = 'azurerm_role_assignment.a';
  const rules = (before) => ({ before: { ip_rules: before }, after: { ip_rules: ['0.0.0.0/0'] } });
  const update = planned('update', B, { before: rules().after, after: { ip_rules: null } });
  const plan = configured({ [address]: [B], [B]: [] }, planned(['delete', 'create'], address), update);
  const editsAfter = async (before) => {
    const drifted = { ...plan, resource_drift: [planned('update', B, rules(before))] };
    return (await fixOf('role-assignment-churn', address, { plan: drifted })).patches.flatMap(({ edits }) => edits);
  };
  expect(await editsAfter(['0.0.0.0/0'])).toEqual([{ kind: 'ignore-changes', address: B, path: ['ip_rules'] }]);
  expect(await editsAfter([])).toEqual([]);
});
