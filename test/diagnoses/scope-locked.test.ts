import { saying, testDiagnosis } from '../support/diagnosis-tester.js';
import { limitLists, listing, placed, subscription } from '../support/lists.js';
import { DIALECTS, GROUP, inEveryDialect, printError } from '../support/logs.js';
import { planned, planOf } from '../support/plans.js';

const A = 'azurerm_virtual_network.a';
const ID = `${GROUP}/providers/Microsoft.Network/virtualNetworks/a`;
const LOCK = `${GROUP}/providers/Microsoft.Authorization/locks/keep`;
const MESSAGE = `The scope '${ID}' cannot perform delete operation because following scope(s) are locked: '${GROUP}'.`;
const log = printError(A, `deleting it: ${DIALECTS.sdk(409, 'ScopeLocked', MESSAGE)}`);

const locked = (level, scope = GROUP) => ({
  subscription,
  azure: { list: limitLists((limits) => limits.addLock(scope, level, { notes: 'Ask the platform team' })) },
});
const remove = (address = A, id = ID) => planned('delete', address, { before: { id } });
const create = planned('create', A, { after: placed('a') });
const update = (after) => planned('update', A, { before: { id: ID }, after: { id: ID, ...after } });
const forecast = (isSure, address = A) => [{ address, isSure, says: 'lock "keep"' }];

testDiagnosis('scope-locked', {
  matches: {
    ...saying([`A lock on ${GROUP}`, 'az lock list'], inEveryDialect(A, 409, 'ScopeLocked', MESSAGE)),
    'with its scope': { log, says: `A lock on ${GROUP} forbids this delete` },
    "inside another service's error": {
      log: printError(A, DIALECTS.sdk(400, 'BadRequest', `Failed: ${MESSAGE}`)),
      says: [`A lock on ${GROUP}`, "Ask the lock's owner"],
    },
  },
  leavesAlone: {
    'the state lock': printError(null, 'Error acquiring the state lock', { detail: 'state blob is already locked' }),
    'a lease': printError(A, DIALECTS.sdk(412, 'LeaseIdMissing', 'The blob is locked by a lease.')),
  },
  investigates: {
    'names the lock, its level and its notes': {
      ...locked('CanNotDelete'),
      log,
      says: [
        `the CanNotDelete lock "keep" on ${GROUP}`,
        'Ask the platform team',
        `az lock delete --ids ${LOCK} --subscription ${subscription}`,
      ],
    },
    "names this state's own lock": {
      ...locked('CanNotDelete'),
      log,
      state: { 'azurerm_management_lock.keep': { id: LOCK } },
      says: 'Remove azurerm_management_lock.keep',
      omits: 'az lock delete',
    },
    'says when the lock is gone': { log, azure: { list: limitLists() }, says: 'no longer lists' },
    'adds nothing when Azure refuses': { log },
  },
  foresees: {
    'a delete under a lock': { ...locked('CanNotDelete'), plan: planOf(remove()), forecasts: forecast(true) },
    'writes under a delete lock': {
      ...locked('CanNotDelete'),
      plan: planOf(create, update({ tags: {} })),
      forecasts: [],
    },
    'a create under a read-only lock': { ...locked('ReadOnly'), plan: planOf(create), forecasts: forecast(true) },
    'an update under one': { ...locked('ReadOnly'), plan: planOf(update({ tags: {} })), forecasts: forecast(false) },
    'an update that stays in state': { ...locked('ReadOnly'), plan: planOf(update({ timeouts: {} })), forecasts: [] },
    'a lock on a group with a longer name': {
      ...locked('ReadOnly', `${GROUP}2`),
      plan: planOf(remove()),
      forecasts: [],
    },
    'a lock that the plan deletes': {
      ...locked('CanNotDelete'),
      plan: planOf(remove(), remove('azurerm_management_lock.keep', LOCK)),
      forecasts: [],
    },
    'a lock whose level the plan changes': {
      ...locked('ReadOnly'),
      plan: planOf(
        create,
        planned('update', 'azapi_resource.keep', {
          before: { id: LOCK },
          after: { id: LOCK, type: 'Microsoft.Authorization/locks@2020-05-01' },
        }),
      ),
      forecasts: [],
    },
    'a group with a locked resource in it': {
      ...locked('CanNotDelete', ID),
      plan: planOf(remove('azurerm_resource_group.a', GROUP)),
      forecasts: forecast(true, 'azurerm_resource_group.a'),
    },
    'an association, whose delete is a write': {
      ...locked('CanNotDelete'),
      plan: planOf(remove('azurerm_subnet_route_table_association.a', `${ID}/subnets/a`)),
      forecasts: [],
      unchecked: ['cannot tell'],
    },
    'a secret, which is outside ARM': {
      ...locked('ReadOnly'),
      plan: planOf(remove('azurerm_key_vault_secret.a', 'https://a.invalid/secrets/a')),
      forecasts: [],
    },
    'a caller who may read only the group': {
      subscription,
      azure: {
        list: listing({
          '/rg/providers/Microsoft.Authorization/locks': [{ id: LOCK, properties: { level: 'ReadOnly' } }],
        }),
      },
      plan: planOf(remove()),
      forecasts: forecast(true),
    },
    'a refused list': { subscription, plan: planOf(remove()), forecasts: [], unchecked: ['403'] },
  },
});
