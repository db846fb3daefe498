import { saying, testDiagnosis } from '../support/diagnosis-tester.js';
import { listing, placed, subscription } from '../support/lists.js';
import { DIALECTS, GROUP, inEveryDialect, printError, refusal } from '../support/logs.js';
import { creating, planned, planOf } from '../support/plans.js';
import { ABSENT, FORBIDDEN, found } from '../support/playbook-tester.js';

const A = 'azurerm_storage_account.a';
const VAULT = 'azurerm_key_vault.a';
const TYPE = 'Microsoft.Storage/storageAccounts';
const idIn = (group) => `${group}/providers/${TYPE}/logs`;
const TAKEN = 'The storage account named logs is already taken.';
const failing = (code, message, address = A) => printError(address, `creating it: ${DIALECTS.sdk(409, code, message)}`);
const log = failing('StorageAccountAlreadyTaken', TAKEN);

const holders = (...ids) => ({
  [`${subscription}/resources`]: ids.map((id) => ({ id, type: TYPE, location: 'uksouth' })),
});
const taken = (azure) => ({
  subscription,
  azure: {
    nameAvailability: found({ isAvailable: false, reason: 'AlreadyExists' }),
    list: listing({ '/rg/resources': [], ...holders() }),
    ...azure,
  },
});
const plan = creating(A, placed('logs'));
const vault = (read) => ({ ...taken({ read }), plan: creating(VAULT, placed('kv')) });

const heldNearby = taken({ list: listing({ '/rg/resources': [], ...holders(idIn(`${GROUP}2`)) }) });

testDiagnosis('name-taken', {
  matches: saying(['is taken', 'Choose another'], {
    ...saying(['"logs" is taken', 'Choose another name'], inEveryDialect(A, 409, 'StorageAccountAlreadyTaken', TAKEN)),
    'a registry': {
      log: failing('AlreadyInUse', 'The registry DNS name acr1.azurecr.io is already in use.'),
      says: '"acr1"',
    },
    'a server': failing('ServerNameAlreadyExists', 'No.'),
    'a DNS label': {
      log: failing('DnsRecordInUse', 'DNS record a.westeurope.cloudapp.azure.com is already used.'),
      says: ['a.westeurope.cloudapp.azure.com', 'another DNS label'],
      omits: 'another name',
    },
    'a subdomain': {
      log: failing('CustomDomainInUse', 'Please pick a different name.'),
      says: 'another DNS label or subdomain',
      omits: 'another name',
    },
    'a namespace': failing('BadRequest', 'The specified name is not available.'),
    'a site': { log: failing('Conflict', 'Website with given name shop already exists.'), says: '"shop" is taken' },
    "the provider's own check": {
      log: printError(
        'azurerm_linux_web_app.a',
        `the Site Name "shop" failed the availability check: Hostname 'shop' already exists. Please select a different name.`,
      ),
      says: '"shop" is taken',
    },
    "another customer's": refusal(400, 'BadRequest', 'That address is owned by another customer.'),
  }),
  leavesAlone: {
    'an import': printError(
      A,
      `a resource with the ID "${idIn(GROUP)}" already exists - to be managed via Terraform this resource needs to be imported into the State.`,
    ),
    'a deleted vault': failing(
      'VaultAlreadyExists',
      'A vault with the same name already exists in deleted state.',
      VAULT,
    ),
    'a name that breaks the rules': failing(
      'AccountNameInvalid',
      'The name is not valid. Please choose a different name.',
    ),
    'a role assignment': failing(
      'RoleAssignmentExists',
      'The role assignment already exists.',
      'azurerm_role_assignment.a',
    ),
    'a Helm release': printError('helm_release.a', 'cannot re-use a name that is already in use'),
  },
  investigates: {
    'names the holder': {
      log,
      subscription,
      azure: { list: listing(holders(idIn(`${GROUP}2`))) },
      says: `${idIn(`${GROUP}2`)} in uksouth`,
    },
    'names its address': {
      log,
      subscription,
      azure: { list: listing(holders(idIn(`${GROUP}2`))) },
      state: { 'azurerm_storage_account.b': { id: idIn(`${GROUP}2`) } },
      says: 'azurerm_storage_account.b in this state',
    },
    'says when it is elsewhere': { log, subscription, azure: { list: listing(holders()) }, says: 'elsewhere in Azure' },
    'adds nothing when Azure refuses': { log, subscription },
  },
  foresees: {
    'a taken name': {
      ...taken(),
      plan,
      forecasts: [{ address: A, isSure: true, mayChange: false, says: '"logs" is taken' }],
    },
    "another stack's account, which a pipeline may destroy first": {
      ...heldNearby,
      plan,
      forecasts: [{ address: A, isSure: true, mayChange: true, says: 'is held by' }],
    },
    'an account that this state keeps': {
      ...heldNearby,
      plan,
      state: { 'azurerm_storage_account.b': { id: idIn(`${GROUP}2`) } },
      forecasts: [{ address: A, isSure: true, mayChange: false, says: 'in this state' }],
    },
    'a free name': { ...taken({ nameAvailability: found({ isAvailable: true }) }), plan, forecasts: [] },
    'a name that the plan frees': {
      ...taken(),
      plan: planOf(
        ...plan.resource_changes,
        planned('delete', 'azurerm_storage_account.b', { before: { name: 'logs' } }),
      ),
      forecasts: [],
    },
    'a replacement under the same name': {
      ...taken(),
      plan: planOf(planned(['delete', 'create'], A, { before: placed('logs'), after: placed('logs') })),
      forecasts: [],
    },
    'the very account, which is imported': {
      ...taken({ list: listing({ '/rg/resources': [{ id: idIn(GROUP) }] }), resource: found({}) }),
      plan,
      forecasts: [],
    },
    'a holder that may be the very account': {
      ...taken({ list: FORBIDDEN }),
      plan,
      forecasts: [{ address: A, isSure: false, says: '"logs" is taken' }],
    },
    'a deleted vault, which the provider recovers': { ...vault(found({})), forecasts: [] },
    "another's vault": { ...vault(ABSENT), forecasts: [{ address: VAULT, isSure: true, says: 'elsewhere in Azure' }] },
    'a vault that may be a deleted one': {
      ...vault(FORBIDDEN),
      forecasts: [{ address: VAULT, isSure: false, says: 'deleted recently' }],
    },
    'a name that is not known': { ...taken(), plan: creating(A, {}), forecasts: [], unchecked: ['not known'] },
    'a type that cannot be asked': {
      ...taken(),
      plan: creating('azurerm_redis_cache.a', placed('a')),
      forecasts: [],
      unchecked: ['cannot ask'],
    },
    'a refused question': { subscription, plan, forecasts: [], unchecked: ['403'] },
  },
});
