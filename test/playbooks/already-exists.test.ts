import { expect, test } from 'vitest';
import { wasCreatedByRun } from '../../knowledge/signals.js';
import { readLog } from '../../src/errors/read.js';
import { DIALECTS, GROUP, printError, SUBSCRIPTION } from '../support/logs.js';
import { creating } from '../support/plans.js';
import { ABSENT, found, testPlaybook } from '../support/playbook-tester.js';

const TAIL = 'already exists - to be managed via Terraform this resource needs to be imported into the State.';
const exists = (address, id = GROUP) => printError(address, `a resource with the ID "${id}" ${TAIL}`);
const APPLICATION = `${GROUP}/providers/Microsoft.Solutions/applications/a`;
const NETWORK = `${GROUP}/providers/Microsoft.Network/virtualNetworks/a`;
const run = { earlierErrors: () => [] };
const network = (resource) => ({ log: exists('azurerm_virtual_network.a', NETWORK), azure: { resource }, run });
const inState = (provisioningState) => network(found({ provisioningState }));
const association = printError('azurerm_x_association.a', `an association between "a" and "b" ${TAIL}`);

const newGroup = (resource) => ({
  plan: creating('azurerm_resource_group.a', { name: 'rg', location: 'westeurope' }),
  subscription: SUBSCRIPTION.split('/')[2],
  azure: { resource },
});

testPlaybook('already-exists', {
  lastingFix: 'import it, into this state only',
  matches: {
    azurerm: { log: exists('azurerm_resource_group.a'), says: `terraform import azurerm_resource_group.a ${GROUP}` },
    azapi: {
      log: printError('azapi_resource.a', 'Resource already exists', {
        detail: `A resource with the ID "${GROUP}" ${TAIL}`,
      }),
      says: `terraform import azapi_resource.a ${GROUP}`,
    },
    "a subnet's security group": {
      log: printError(
        'azurerm_subnet_network_security_group_association.a',
        `an association between "${NETWORK}/subnets/s" and "b" ${TAIL}`,
      ),
      says: `terraform import azurerm_subnet_network_security_group_association.a ${NETWORK}/subnets/s`,
    },
    association: { log: association, says: 'Azure already has' },
  },
  leavesAlone: {
    'a name taken elsewhere': printError(
      'azurerm_storage_account.a',
      DIALECTS.sdk(409, 'StorageAccountAlreadyTaken', 'The name is already taken.'),
    ),
  },
  verdicts: {
    'deploys a Failed application again': {
      log: exists('azurerm_managed_application.a', APPLICATION),
      azure: { resource: found({ provisioningState: 'Failed' }) },
      run,
      actions: ['redeploy'],
    },
    'refuses an application that may be Failed': {
      log: exists('azurerm_managed_application.a', APPLICATION),
      refusal: 'could not be asked',
      next: 'import it if it is yours',
    },
    'refuses one that state has, in any case': {
      log: exists('azurerm_resource_group.a'),
      state: { 'azapi_resource.b': { id: GROUP.toLowerCase() } },
      refusal: 'as azapi_resource.b',
      next: 'moved block',
    },
    "imports an association that has its subnet's id": {
      log: exists('azurerm_subnet_route_table_association.a'),
      state: { 'azurerm_subnet.b': { id: GROUP } },
      run,
      actions: ['import'],
    },
    'refuses an association whose subnet is Failed': {
      ...inState('Failed'),
      log: exists('azurerm_subnet_route_table_association.a', `${NETWORK}/subnets/b`),
      refusal: 'as Failed',
      next: 'az monitor activity-log list',
    },
    'imports one that succeeded': { ...inState('Succeeded'), actions: ['import'] },
    'imports one whose type has no state': { ...inState(undefined), actions: ['import'] },
    'refuses a Failed one': { ...inState('Failed'), refusal: 'as Failed', next: 'az monitor activity-log list' },
    'refuses a Canceled one': { ...inState('Canceled'), refusal: 'as Canceled', next: 'Repair it in Azure' },
    'refuses a Failed one of azapi': {
      ...inState('Failed'),
      log: exists('azapi_resource.a', `${NETWORK}?api-version=2024-01-01`),
      refusal: 'as Failed',
      next: 'az monitor activity-log list',
    },
    'waits for one that is being made': { ...inState('Creating'), actions: ['wait'] },
    'waits for a vault that has no DNS name yet': { ...inState('RegisteringDns'), actions: ['wait'] },
    'imports one whose state tf does not know': { ...inState('Created'), actions: ['import'] },
    'waits for one that Azure does not show': { ...network(ABSENT), actions: ['wait'] },
    'refuses one whose state is unknown': {
      ...network(undefined),
      refusal: 'could not be asked',
      next: 'import it if it is yours',
    },
    ...Object.fromEntries(
      [
        GROUP,
        `${NETWORK}/providers/Microsoft.Authorization/locks/a`,
        `${NETWORK}|a`,
        'https://a.invalid/secrets/a',
      ].map((id) => [`imports ${id} without asking`, { log: exists('azurerm_x.a', id), run, actions: ['import'] }]),
    ),
    'refuses without an id': { log: association, refusal: 'no id', next: 'Import it by the id' },
  },
  foresees: {
    'a group that exists': {
      ...newGroup(found({ location: 'West Europe' })),
      findings: [
        { address: 'azurerm_resource_group.a', actions: [{ kind: 'import', id: GROUP }], also: { adopts: true } },
      ],
    },
    'a group in another region': {
      ...newGroup(found({ location: 'uksouth' })),
      findings: [{ refusal: 'destroy and re-create', next: 'Make the configuration match' }],
    },
    'a new group': { ...newGroup(ABSENT), findings: [] },
    'a group that cannot be read': { ...newGroup(undefined), findings: [], unchecked: ['403'] },
  },
});

const POLLED = 'creating Thing (Name: "a"): polling after CreateOrUpdate: polling failed: Message: "No."';

test.for([
  [POLLED, undefined, true],
  [POLLED, '2026-01-01T10:00:05Z', true],
  [POLLED, '2026-01-01T09:59:00Z', false],
  [POLLED, 'some day', false],
  ['waiting for creation of Thing "a": Code="InternalServerError"', undefined, true],
  ['Failed to create/update resource GET https://a.invalid/operations/a RESPONSE 200: 200 OK', undefined, true],
  ['Failed to create/update resource PUT https://a.invalid/a RESPONSE 409: 409 Conflict', undefined, false],
  ['checking for presence of existing Thing "a": unexpected status 500', undefined, false],
  ['creating Thing "a": performing CreateOrUpdate: unexpected status 409', '2026-01-01T10:00:05Z', false],
  ['creating Thing "a": unexpected status 400 with error: Nested: polling after Create: no', undefined, false],
  ['updating Thing "a": polling after CreateOrUpdate: polling failed', undefined, false],
  ['deleting Thing "a": polling after Delete: polling failed', undefined, false],
])("after %s, an object made at %s is this run's own: %s", ([summary, createdAt, isOwn]) => {
  const history = {
    startedAt: Date.parse('2026-01-01T10:00:00Z'),
    earlierPlaybooks: () => [],
    earlierErrors: () => readLog(printError('azurerm_x.a', summary)),
  };
  expect(wasCreatedByRun('azurerm_x.a', { run: history }, createdAt)).toBe(isOwn);
});
