import { saying, testDiagnosis } from '../support/diagnosis-tester.js';
import { azapiValues } from '../support/azapi.js';
import { limitLists, listing, placed, subscription } from '../support/lists.js';
import { DIALECTS, GROUP, inEveryDialect, printError, refusal } from '../support/logs.js';
import { planned, planOf } from '../support/plans.js';
import { found } from '../support/playbook-tester.js';

const [A, B] = ['a', 'b'].map((name) => `azurerm_linux_virtual_machine.${name}`);
const SET = 'azurerm_linux_virtual_machine_scale_set.a';
const idOf = (name) => `${GROUP}/providers/Microsoft.Compute/virtualMachines/${name}`;
const failing = (code, message, status = 400) => printError(A, `creating it: ${DIALECTS.sdk(status, code, message)}`);
const CORES =
  'It results in exceeding approved standardDSv5Family Cores quota. Location: westeurope, Current Limit: 10, Current Usage: 8, Additional Required: 4.';

const tight = (limits) => (limits.quotas.standardDSv5Family = { limit: 10, used: 8 });
const given = { subscription, azure: { list: limitLists(tight) } };
const machine = (name, values) => placed(name, { size: 'Standard_D2s_v5', ...values });
const old = (name, values) => machine(name, { id: idOf(name), ...values });
const create = (address, values) => planned('create', address, { after: machine(address.at(-1), values) });
const planning = (...changes) => ({ ...given, plan: planOf(...changes) });
const BIG = { size: 'Standard_D4s_v5' };

const [IP, OTHER_IP] = ['a', 'b'].map((name) => `azurerm_public_ip.${name}`);
const ipId = (name) => `${GROUP}/providers/Microsoft.Network/publicIPAddresses/${name}`;
const ip = (name, values) => placed(name, { sku: 'Standard', allocation_method: 'Static', ...values });
const oldIp = (name, values) => ip(name, { id: ipId(name), ...values });
const newIp = (address, values, more) => planned('create', address, { after: ip(address.at(-1), values), ...more });
const usage = (value, currentValue, limit) => ({ name: { value }, currentValue, limit });
const FULL = usage('PublicIPAddresses', 3, 3);
const counting = (usages, ...changes) => ({
  subscription,
  plan: planOf(...changes),
  azure: {
    list: listing({
      '/westeurope/usages': usages,
      '/uksouth/usages': [usage('PublicIPAddresses', 0, 3)],
      '/rg/resources': [],
    }),
  },
});
const oneMore = (isSure) => [{ address: IP, isSure, says: 'the plan needs 1 more' }];

const COUNTS = {
  'the last address': { ...counting([usage('PublicIPAddresses', 2, 3)], newIp(IP)), forecasts: [] },
  'an address too many, for which another stack may make room': {
    ...counting([FULL], newIp(IP)),
    forecasts: [
      { address: IP, isSure: true, mayChange: true, says: ['3 are in use', 'at least 4'], omits: 'az quota' },
    ],
  },
  'more addresses than the whole limit': {
    ...counting([usage('PublicIPAddresses', 0, 1)], newIp(IP), newIp(OTHER_IP)),
    forecasts: [IP, OTHER_IP].map((address) => ({ address, isSure: true, mayChange: false, says: 'needs 2 more' })),
  },
  'Standard addresses, and not a Basic one beside them': {
    ...counting([usage('IPv4StandardSkuPublicIpAddresses', 3, 3)], newIp(IP), newIp(OTHER_IP, { sku: 'Basic' })),
    forecasts: oneMore(true),
  },
  'a count that Azure labels as that of Basic addresses': {
    ...counting(
      [{ ...FULL, name: { value: 'PublicIPAddresses', localizedValue: 'Public IP Addresses - Basic' } }],
      newIp(IP),
      newIp(OTHER_IP, { sku: 'Basic' }),
    ),
    forecasts: [{ address: OTHER_IP, isSure: true, says: 'the plan needs 1 more' }],
  },
  'an IPv6 address': {
    ...counting([usage('IPv4StandardSkuPublicIpAddresses', 3, 3)], newIp(IP, { ip_version: 'IPv6' })),
    forecasts: [],
  },
  'static addresses': { ...counting([usage('StaticPublicIPAddresses', 3, 3)], newIp(IP)), forecasts: oneMore(false) },
  'an address through azapi': {
    ...counting(
      [usage('StandardSkuPublicIpAddresses', 3, 3)],
      planned('create', 'azapi_resource.a', {
        after: azapiValues(
          'Microsoft.Network/publicIPAddresses@2024-05-01',
          GROUP,
          'a',
          { sku: { name: 'Standard' } },
          { location: 'westeurope' },
        ),
      }),
    ),
    forecasts: [{ address: 'azapi_resource.a', isSure: true, says: 'needs 1 more' }],
  },
  'addresses from a prefix that is still to be made, and in an edge zone': {
    ...counting(
      [FULL],
      newIp(IP, {}, { after_unknown: { public_ip_prefix_id: true } }),
      newIp(OTHER_IP, { edge_zone: 'a' }),
    ),
    forecasts: [],
  },
  'an address that the plan frees, with no request': {
    ...counting([], newIp(IP), planned('delete', OTHER_IP, { before: oldIp('b') })),
    azure: {},
    forecasts: [],
  },
  'an address that moves here from another region': {
    ...counting(
      [FULL],
      planned(['delete', 'create'], IP, { before: oldIp('a', { location: 'uksouth' }), after: ip('a') }),
    ),
    forecasts: oneMore(true),
  },
  'an address that is made before its predecessor goes': {
    ...counting([FULL], planned(['create', 'delete'], IP, { before: oldIp('c'), after: ip('a') })),
    forecasts: oneMore(false),
  },
  'a deleted cluster, which may hold addresses': {
    ...counting([FULL], newIp(IP), planned('delete', 'azurerm_kubernetes_cluster.a', { before: placed('a') })),
    forecasts: oneMore(false),
  },
  'a deleted network, which holds none': {
    ...counting([FULL], newIp(IP), planned('delete', 'azurerm_virtual_network.a', { before: placed('a') })),
    forecasts: oneMore(true),
  },
  'an address that exists, and is counted already': {
    ...counting([], newIp(IP)),
    azure: { list: listing({ '/usages': [FULL], '/rg/resources': [{ id: ipId('a') }] }), resource: found({}) },
    forecasts: [],
  },
  'no limit': { ...counting([usage('PublicIPAddresses', 3, -1)], newIp(IP)), forecasts: [] },
  'a limit of no addresses': { ...counting([usage('PublicIPAddresses', 0, 0)], newIp(IP)), forecasts: oneMore(false) },
  'a limit that is passed already': {
    ...counting([usage('PublicIPAddresses', 5, 3)], newIp(IP)),
    forecasts: oneMore(false),
  },
  'a limit for each parent': {
    ...counting(
      [usage('SubnetsPerVirtualNetwork', 3, 3)],
      planned('create', 'azurerm_subnet.a', { after: placed('a') }),
    ),
    forecasts: [],
  },
  'a second network watcher': {
    ...counting(
      [usage('NetworkWatchers', 1, 1)],
      planned('create', 'azurerm_network_watcher.a', { after: placed('a') }),
    ),
    forecasts: [{ address: 'azurerm_network_watcher.a', isSure: true, says: 'only one', omits: 'Quotas' }],
  },
  'storage accounts, but not one with a DNS zone endpoint': {
    ...counting(
      [usage('StorageAccounts', 250, 250), usage('StorageAccounts-AzureDNSZone', 0, 5000)],
      planned('create', 'azurerm_storage_account.a', { after: placed('a') }),
      planned('create', 'azurerm_storage_account.b', { after: placed('b', { dns_endpoint_type: 'AzureDnsZone' }) }),
    ),
    forecasts: [{ address: 'azurerm_storage_account.a', isSure: true, says: 'needs 1 more' }],
  },
  'SQL servers, whose list has another shape': {
    ...counting(
      [{ name: 'ServerQuota', properties: { currentValue: 20, limit: 20 } }],
      planned('create', 'azurerm_mssql_server.a', { after: placed('a') }),
    ),
    forecasts: [{ address: 'azurerm_mssql_server.a', isSure: true, says: 'the limit is 20' }],
  },
  'an empty list': {
    ...counting([], newIp(IP, { sku: 'Basic', allocation_method: 'Dynamic' })),
    forecasts: [],
    unchecked: ['lists no quota'],
  },
  'an unknown region': {
    ...counting([FULL], newIp(IP, { location: undefined })),
    forecasts: [],
    unchecked: ['not known'],
  },
};

testDiagnosis('quota', {
  matches: saying('a quota or fixed limit', {
    'a limit of none': {
      log: refusal(400, 'WidgetCountLimitReached', 'Cannot create more than 0 widgets here.'),
      says: 'removing things will not help',
    },
    'a limit of one': {
      log: refusal(400, 'WidgetCountLimitReached', 'Cannot create more than 1 widgets here.'),
      says: 'Use that one',
      omits: 'Quotas',
    },
    "a standing limit that outlasted azapi's retries": {
      log: printError(
        'azapi_resource.a',
        `context deadline exceeded, last retryable error: ${DIALECTS.track2(429, '429', 'The create operation is throttled for subscription a.')}`,
      ),
      says: 'waiting cannot help',
    },
    ...saying('standardDSv5Family Cores in westeurope', inEveryDialect(A, 409, 'OperationNotAllowed', CORES)),
    'with its numbers': {
      log: failing('OperationNotAllowed', CORES),
      says: ['the limit is 10, 8 are in use, this change needs 4 more', 'at least 12'],
    },
    'a count of addresses, in any language': failing('PublicIPCountLimitReached', 'Höchstens 3.'),
    'a count of environments': failing('MaxNumberOfRegionalEnvironmentsInSubExceeded', 'No.'),
    'nodes of AKS': {
      log: failing(
        'ErrCode_InsufficientVCPUQuota',
        'Insufficient vcpu quota requested 2, remaining 0 for family standardBSFamily for region eastus.',
      ),
      says: 'standardBSFamily in eastus',
    },
    'tokens per minute': {
      log: failing(
        'InsufficientQuota',
        'This operation require 30 new capacity in quota Tokens Per Minute - GPT, which is too much. The current quota usage is 0 and the quota limit is 8.',
      ),
      says: 'Tokens Per Minute - GPT: the limit is 8, 0 are in use, this change needs 30 more',
    },
    'one of a kind': failing('BadRequest', 'You can have only one free account per subscription.'),
    'a limit that comes as a 429': failing('TooManyRequests', 'The maximum number of workspaces is 20.', 429),
    'advice to raise it': failing('ProvisioningDisabled', 'Ask support to raise your quota.', 400),
    'a count that would be passed': failing('Conflict', 'This would exceed the number of slots in the tier.', 409),
    'a stated maximum': failing('OperationNotAllowed', 'The maximum number of disks here is 8.', 409),
    'a limit for each parent': failing('BadRequest', 'The limit is 50 rules per widget.', 400),
    'a full set': failing('BadRequest', 'It already has the maximum of 3 replicas.', 400),
  }),
  leavesAlone: {
    'a rate': failing('RateLimitExceeded', 'You exceeded your quota of 100 calls per minute.', 429),
    'a count of requests': failing('SubscriptionRequestsThrottled', "Please try again after '17' seconds.", 429),
    'a name that is too long': failing('NameLengthLimitExceeded', 'Use fewer letters.'),
    "a share's quota": failing('InvalidHeaderValue', 'The value of x-ms-share-quota is wrong.'),
    'a link about quotas': failing('BadRequest', 'Wrong. See https://aka.ms/exceeded-quota for more.'),
    "Kubernetes' quota": printError('kubernetes_pod.a', 'pods "a" is forbidden: exceeded quota: compute'),
    'a wrong setting called quota': failing('InvalidQuotaTarget', 'Give a user.', 400),
    'a count of characters': failing('BadRequest', 'The maximum number of characters is 24.', 400),
  },
  investigates: {
    'gives the command that raises it': {
      ...given,
      log: failing('OperationNotAllowed', CORES),
      says: [
        'Standard DSv5 Family vCPUs in westeurope',
        'az quota update --resource-name standardDSv5Family',
        'value=12',
      ],
    },
    'adds nothing when Azure refuses': { subscription, log: failing('OperationNotAllowed', CORES) },
  },
  foresees: {
    ...COUNTS,
    'a machine that just fits': { ...planning(create(A)), forecasts: [] },
    'two that fit only alone': {
      ...planning(create(A), create(B)),
      forecasts: [A, B].map((address) => ({ address, isSure: true, mayChange: true, says: 'the plan needs 4 more' })),
    },
    'a constrained size, which takes the quota of all its vCPUs': {
      ...planning(create(A, { size: 'Standard_E8-2s_v5' })),
      azure: {
        list: limitLists((limits) => {
          const [name, family] = ['Standard_E8-2s_v5', 'standardESv5Family'];
          limits.sizes.push({ name, family, cores: 8, activeCores: 2, memory: 64 });
          limits.quotas[family] = { limit: 4 };
        }),
      },
      forecasts: [{ address: A, isSure: true, mayChange: false, says: 'the plan needs 8 more' }],
    },
    'two in different regions': { ...planning(create(A), create(B, { location: 'uksouth' })), forecasts: [] },
    'two of different families': { ...planning(create(A), create(B, { size: 'Standard_B2s' })), forecasts: [] },
    "the region's total": {
      ...planning(create(A), create(B, { size: 'Standard_B2s' })),
      azure: { list: limitLists((limits) => (limits.quotas.cores = { limit: 3 })) },
      forecasts: [A, B].map((address) => ({ address, isSure: true, says: 'Total Regional vCPUs' })),
    },
    'room that the plan frees': {
      ...planning(create(A, BIG), planned('delete', B, { before: old('b') })),
      forecasts: [],
    },
    'a resize that fits': {
      ...planning(planned('update', A, { before: old('a'), after: old('a', BIG) })),
      forecasts: [],
    },
    'a replacement that overlaps its predecessor': {
      ...planning(planned(['create', 'delete'], A, { before: old('a', BIG), after: machine('c', BIG) })),
      forecasts: [{ address: A, isSure: false, says: 'the plan needs 4 more' }],
    },
    'a replacement that does not': {
      ...planning(planned(['delete', 'create'], A, { before: old('a', BIG), after: machine('a', BIG) })),
      forecasts: [],
    },
    'a deleted group, which may hold machines': {
      ...planning(create(A, BIG), planned('delete', 'azurerm_resource_group.old', { before: { id: `${GROUP}2` } })),
      forecasts: [{ address: A, isSure: false, says: 'the plan needs 4 more' }],
    },
    'spot machines, which have a quota of their own': {
      ...planning(create(A, { ...BIG, priority: 'Spot' })),
      forecasts: [],
    },
    'a scale set that grows': {
      ...planning(
        planned('update', SET, {
          before: placed('a', { sku: 'Standard_D2s_v5', instances: 4 }),
          after: placed('a', { sku: 'Standard_D2s_v5', instances: 7 }),
        }),
      ),
      forecasts: [{ address: SET, isSure: true, says: 'needs 6 more' }],
    },
    'a cluster that scales by itself, at its least': {
      ...planning(
        planned('create', 'azurerm_kubernetes_cluster.a', {
          after: placed('a', { default_node_pool: [{ vm_size: 'Standard_D2s_v5', min_count: 2, max_count: 9 }] }),
        }),
      ),
      forecasts: [{ address: 'azurerm_kubernetes_cluster.a', isSure: true, says: 'needs 4 more' }],
    },
    'a machine that exists, and is counted already': {
      ...planning(create(A, BIG)),
      azure: { list: limitLists(tight, { '/rg/resources': [{ id: idOf('a') }] }), resource: found({}) },
      forecasts: [],
    },
    'an unknown size': { ...planning(create(A, { size: undefined })), forecasts: [], unchecked: ['not known'] },
    'a refused list': { ...planning(create(A)), azure: {}, forecasts: [], unchecked: ['403'] },
  },
});
