import { DIALECTS, GROUP, inEveryDialect, printError } from '../support/logs.js';
import { ABSENT, found, saying, testPlaybook } from '../support/playbook-tester.js';

const NIC = `${GROUP}/providers/Microsoft.Network/networkInterfaces/nic`;
const heldBy = (id) => [400, 'InUseSubnetCannotBeDeleted', `Subnet a is in use by ${id} and cannot be deleted.`];
const log = printError('azurerm_subnet.a', DIALECTS.sdk(...heldBy(`${NIC}/ipConfigurations/one`)));
const WIDGET = `${GROUP}/providers/Microsoft.Widgets/widgets/w`;
const deleting = (...error) =>
  printError('azapi_resource.w', `Failed to delete resource: ${DIALECTS.track2(...error)}`);
const state = { 'azapi_resource.w': { id: WIDGET } };
const nested = deleting(
  409,
  'CannotDeleteResource',
  "It has children. Their IDs include: 'Microsoft.Widgets/widgets/w/parts/p'.",
);
const unnamed = deleting(400, 'BadRequest', 'The widget is still attached to a gadget.');

testPlaybook('dependency-in-use', {
  lastingFix: 'deletes them in order',
  matches: saying('while another resource uses it', {
    'what is not empty': printError('azurerm_thing.a', `deleting it: ${DIALECTS.sdk(400, 'PoolNotEmpty', 'No.')}`),
    'what has contents': printError(
      'azurerm_thing.a',
      `deleting it: ${DIALECTS.sdk(409, 'Conflict', 'Refused because it has three widgets.')}`,
    ),
    ...inEveryDialect('azurerm_subnet.a', ...heldBy(NIC)),
    nested,
    unnamed,
    'a reason': deleting(409, 'Conflict', 'No, because it still has gadgets.'),
    'a code of its own': deleting(409, 'WidgetIsInUse', 'No.'),
    'what others depend on': printError(
      'azurerm_thing.a',
      `deleting it: ${DIALECTS.sdk(409, 'Conflict', 'Two gadgets depend on it.')}`,
    ),
    'what has children': printError(
      'azurerm_thing.a',
      `deleting it: ${DIALECTS.sdk(400, 'BadRequest', 'A folder with children stays.')}`,
    ),
  }),
  leavesAlone: {
    'a setting that protects it': printError(
      'azurerm_thing.a',
      `deleting it: ${DIALECTS.sdk(409, 'Conflict', 'Refused because it has delete protection.')}`,
    ),
    'a name in use': printError('azurerm_subnet.a', `creating it: ${DIALECTS.sdk(409, 'NameInUse', 'It is in use.')}`),
    'a lock': deleting(409, 'ScopeLocked', 'Remove the lock first.'),
    'what can never be deleted': deleting(400, 'CannotDeleteDefaultWidget', 'It is built in.'),
    'an update of the network': printError(
      'azurerm_virtual_network.a',
      `performing CreateOrUpdate: ${DIALECTS.sdk(...heldBy(NIC))}`,
    ),
    'data under a hold': printError(
      'azurerm_thing.a',
      `deleting it: ${DIALECTS.sdk(409, 'Conflict', 'Refused because it has blobs under a legal hold.')}`,
    ),
    "a record in someone's DNS": printError(
      'azurerm_thing.a',
      `deleting it: ${DIALECTS.sdk(409, 'Conflict', 'Refused because it is still the target of a CNAME.')}`,
    ),
  },
  verdicts: {
    'waits for a child that is gone, though its parent is there': {
      log: nested,
      state,
      azure: { resource: (id) => (id === WIDGET ? found({}) : ABSENT) },
      actions: ['wait'],
    },
    'refuses a child that is alive': {
      log: nested,
      state,
      azure: { resource: found({}) },
      refusal: `${WIDGET}/parts/p still uses it`,
      next: 'Detach or delete the resource that uses it',
    },
    'tries a few times after destroying what may be the holder': {
      log: unnamed,
      state,
      run: { destroyedIds: new Set([`${GROUP}/providers/microsoft.widgets/gadgets/g`]) },
      actions: [{ kind: 'wait', retries: 3 }],
    },
    'does not try again after destroying something unrelated': {
      log: unnamed,
      state,
      run: { destroyedIds: new Set([NIC]) },
      refusal: 'does not say',
      next: 'Find what uses it',
    },
    'waits for a holder that this run destroyed': {
      log,
      run: { destroyedIds: new Set([NIC.toLowerCase()]) },
      actions: ['wait'],
    },
    'does not take a failed look-up for gone': {
      log,
      refusal: 'still uses it',
      next: 'Detach or delete the resource that uses it',
    },
    'refuses a leftover link': {
      log: printError('azurerm_subnet.a', DIALECTS.sdk(...heldBy(`${NIC}/serviceAssociationLinks/x`))),
      azure: { resource: ABSENT },
      refusal: 'still uses it',
      next: 'Detach or delete the resource that uses it',
    },
  },
});
