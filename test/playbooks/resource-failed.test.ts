import { GROUP } from '../support/logs.js';
import { planned, planOf } from '../support/plans.js';
import { ABSENT, FORBIDDEN, found, testPlaybook } from '../support/playbook-tester.js';

const APPLICATION = ['azurerm_managed_application', `${GROUP}/providers/Microsoft.Solutions/applications/a`];
const NETWORK = ['azurerm_virtual_network', `${GROUP}/providers/Microsoft.Network/virtualNetworks/a`];
const DATABASE = `${GROUP}/providers/Microsoft.Sql/servers/a/databases/b`;
const TARGETED = { isTargeted: true };
const as = (provisioningState) => found({ provisioningState });
const suspecting = ([type, id], flags, answer) => ({
  suspects: [{ address: `${type}.a`, type, id, ...flags }],
  azure: { application: answer, resource: answer },
});
const UNKNOWN_TYPE = {
  refusal: 'does not know how',
  next: ['Repair it in Azure', '--status Failed --offset 30d --subscription'],
};

const both = (action, provisioningState) => ({
  plan: planOf(...[APPLICATION, NETWORK].map(([type]) => planned(action, `${type}.a`))),
  state: Object.fromEntries([APPLICATION, NETWORK].map(([type, id]) => [`${type}.a`, { id }])),
  azure: {
    provisioningStates: found(new Map([APPLICATION, NETWORK].map(([, id]) => [id.toLowerCase(), provisioningState]))),
  },
});

testPlaybook('resource-failed', {
  lastingFix: 'the failed deployment',
  examines: {
    'a targeted application': {
      ...suspecting(APPLICATION, TARGETED, as('Failed')),
      findings: [{ actions: ['redeploy'] }],
    },
    'an application outside the targets': {
      ...suspecting(APPLICATION, {}, as('Failed')),
      findings: [{ warning: 'An apply that includes this resource' }],
    },
    'a healthy application': { ...suspecting(APPLICATION, TARGETED, as('Succeeded')), findings: [] },
    'an application that Azure hides': {
      ...suspecting(APPLICATION, TARGETED, FORBIDDEN),
      findings: [],
      unchecked: ['403'],
    },
    'a deleted application': { ...suspecting(APPLICATION, TARGETED, ABSENT), findings: [] },
    'a touched network that Azure does not show': {
      ...suspecting(NETWORK, { isTouched: true }, ABSENT),
      findings: [],
      unchecked: ['does not show it'],
    },
    'an azapi application': {
      ...suspecting(['azapi_resource', `${APPLICATION[1]}?api-version=1`], TARGETED, as('Failed')),
      findings: [{ actions: [{ kind: 'redeploy', id: APPLICATION[1] }] }],
    },
    'a network that this run touched': {
      ...suspecting(NETWORK, { isTouched: true }, as('Canceled')),
      findings: [UNKNOWN_TYPE],
    },
    'a touched network that is Ready': { ...suspecting(NETWORK, { isTouched: true }, as('Ready')), findings: [] },
    'a touched network in a state that tf does not know': {
      ...suspecting(NETWORK, { isTouched: true }, as('Created')),
      findings: [],
      unchecked: ['as Created'],
    },
    'any other network': { ...suspecting(NETWORK, TARGETED, as('Failed')), findings: [] },
  },
  foresees: {
    'Failed resources with no change': {
      ...both('no-op', 'Failed'),
      findings: [
        { address: 'azurerm_managed_application.a', actions: ['redeploy'], also: { isBeyondPlan: true } },
        { address: 'azurerm_virtual_network.a', warning: 'Repair it in Azure' },
      ],
    },
    'a Failed child that its group lists': {
      plan: planOf(planned('no-op', 'azurerm_mssql_database.a')),
      state: { 'azurerm_mssql_database.a': { id: DATABASE } },
      azure: { provisioningStates: found(new Map([[DATABASE.toLowerCase(), 'Failed']])) },
      findings: [{ address: 'azurerm_mssql_database.a', warning: 'Repair it in Azure' }],
    },
    'Failed resources that the plan updates': { ...both('update', 'Failed'), findings: [] },
    'healthy resources': { ...both('no-op', 'Succeeded'), findings: [] },
    'a group that cannot be listed': { ...both('no-op'), azure: {}, findings: [], unchecked: ['403', '403'] },
  },
});
