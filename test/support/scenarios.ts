// One failure for each playbook, on resources of its own, so that they can also be combined.
// `before` is applied first; `after` is what then fails, once `fail` is called; `writes` are tf's rightful writes to Azure;
// `fix` is the terraform commands of somebody who already knows the answer, after `fixAzure`.
import { roleId } from '../azure-simulator/index.js';
import { providerBlock } from './bed.js';
import { BUSY, denyCallerOnce, failDeployment, refuseWrites, vanishOnce } from './faults.js';
import {
  APPLICATION,
  applicationId,
  assignment,
  connector,
  connectorId,
  eligibility,
  SYSTEM_IDENTITY,
} from './stacks.js';

const PLACE = 'resource_group_name = "rg-app"\n location = "westeurope"';
const CONNECTOR = 'azurerm_databricks_access_connector';

export const SCENARIOS = {
  'managed-app-role-exists'({ azure }) {
    // Terraform takes the failed update for done, and plans it again only after a fresh import.
    const fix = [
      ['state', 'rm', 'azurerm_managed_application.nva'],
      ['import', 'azurerm_managed_application.nva', applicationId({ azure })],
    ];
    const scenario = { before: APPLICATION, after: APPLICATION.replace('"small"', '"large"'), fix };
    scenario.fail = () => {
      const duplicate = azure.assignments.find(({ createdBy }) => createdBy === azure.offer.deployerId);
      scenario.writes = () => [`DELETE ${duplicate.id}`];
      scenario.fixAzure = () => azure.assignments.splice(azure.assignments.indexOf(duplicate), 1);
      scenario.isDone = () => [...azure.deployed.values()][0].size.value === 'large';
    };
    return scenario;
  },

  'principal-not-replicated'(bed) {
    const { id } = bed.azure.addPrincipal();
    const message = `Principal ${id.replaceAll('-', '')} does not exist in the directory ${bed.azure.tenant}.`;
    return {
      after: connector('principal'),
      fail: () => failDeployment(bed, /principal$/, 'PrincipalNotFound', message),
    };
  },

  'pim-exists'(bed) {
    const principalId = bed.azure.addPrincipal({ type: 'user' }).id;
    const id = `${bed.azure.group}|${roleId(bed.azure.group, 'Reader')}|${principalId}`;
    return {
      after: eligibility(bed, 'exists', `"${principalId}"`),
      fail: () => bed.azure.addSchedule({ principalId }),
      fix: [['import', 'azurerm_pim_eligible_role_assignment.exists', id]],
    };
  },

  'identity-not-yet-known': (bed) => ({
    before: connector('owner'),
    after: connector('owner', SYSTEM_IDENTITY) + eligibility(bed, 'use', `${CONNECTOR}.owner.identity[0].principal_id`),
    fail() {},
    fix: [['apply', '-auto-approve', `-target=${CONNECTOR}.owner`]],
  }),

  'role-assignment-exists'(bed) {
    const { id, principalId } = bed.azure.addAssignment();
    return {
      after: assignment(bed, 'exists', `"${principalId}"`),
      fail() {},
      fix: [['import', 'azurerm_role_assignment.exists', id]],
    };
  },

  'already-exists': (bed) => ({
    after: connector('exists'),
    fail: () => bed.azure.addResource(connectorId(bed, 'exists')),
    fix: [['import', `${CONNECTOR}.exists`, connectorId(bed, 'exists')]],
  }),

  'inconsistent-result': (bed) => ({
    after: connector('vanishes'),
    fail: () => vanishOnce(bed, connectorId(bed, 'vanishes')),
    fix: [['import', `${CONNECTOR}.vanishes`, connectorId(bed, 'vanishes')]],
  }),

  'rbac-propagation': (bed) => ({
    after: connector('denied'),
    fail() {
      bed.azure.addAssignment({
        principalId: bed.azure.caller.objectId,
        role: 'Contributor',
        createdOn: new Date().toISOString(),
      });
      denyCallerOnce(bed, 'denied');
    },
  }),

  'resource-not-yet-visible'(bed) {
    const message =
      "The Resource 'Microsoft.Databricks/accessConnectors/new' under resource group 'rg-app' was not found.";
    return {
      after: connector('new') + connector('refers', `depends_on = [${CONNECTOR}.new]`),
      fail: () => refuseWrites(bed, /refers$/, [404, 'ResourceNotFound', message]),
    };
  },

  'operation-in-progress': (bed) => ({ after: connector('busy'), fail: () => refuseWrites(bed, /busy$/, BUSY) }),

  throttled: (bed) => ({
    after: connector('throttled'),
    fail: () => failDeployment(bed, /throttled$/, 'TooManyRequests', "Please try again after '1' seconds."),
  }),

  'transient-network': (bed) => ({
    after: connector('transient'),
    fail: () => failDeployment(bed, /transient$/, 'InternalServerError', 'An internal error occurred.'),
  }),

  'dependency-in-use': ({ azure }) => ({
    before: `resource "azurerm_network_security_group" "held" {\n name = "held"\n ${PLACE}\n}\n`,
    after: '',
    fail() {
      const network = `${azure.group}/providers/Microsoft.Network`;
      const properties = {
        provisioningState: 'Deleting',
        networkSecurityGroup: { id: `${network}/networkSecurityGroups/held` },
      };
      const holder = azure.addResource(`${network}/networkInterfaces/nic`, { properties });
      azure.intercept({ method: 'DELETE', path: /held$/, times: 1 }, (request, proceed) => {
        const refusal = proceed();
        azure.resources.delete(holder.id.toLowerCase());
        return refusal;
      });
    },
  }),

  'provider-not-registered': ({ azure }) => ({
    after: `resource "azurerm_user_assigned_identity" "unregistered" {\n name = "unregistered"\n ${PLACE}\n}\n`,
    fail: () => azure.unregister('Microsoft.ManagedIdentity'),
    writes: () => [`POST ${azure.subscription}/providers/Microsoft.ManagedIdentity/register`],
    fixAzure: () => azure.registeredAt.clear(),
  }),

  'soft-deleted'({ azure }, group = azure.group) {
    const id = `${group}/providers/Microsoft.KeyVault/vaults/kv-app`;
    const properties = {
      tenantId: azure.tenant,
      sku: { family: 'A', name: 'standard' },
      softDeleteRetentionInDays: 90,
      publicNetworkAccess: 'Enabled',
    };
    return {
      provider: providerBlock('', 'key_vault {\n recover_soft_deleted_key_vaults = false\n}'),
      after: `resource "azurerm_key_vault" "app" {\n name = "kv-app"\n ${PLACE}\n tenant_id = "${azure.tenant}"\n sku_name = "standard"\n}\n`,
      fail: () => azure.deletedVaults.push({ id, location: 'westeurope', properties }),
      writes: () => [`PUT ${id}`],
      fixAzure: () =>
        azure.addResource(id, { properties: { ...azure.deletedVaults.pop().properties, vaultUri: `${azure.url}/` } }),
      fix: [['import', 'azurerm_key_vault.app', id]],
    };
  },
};

/** Sets one scenario up, to the point where an apply fails. */
export async function arrangeScenario(bed, id, ...options) {
  const scenario = await prepareScenario(bed, id, ...options);
  scenario.fail();
  bed.azure.requests.length = 0;
  return scenario;
}

/** The same, short of calling `fail`. */
export async function prepareScenario(bed, id, ...options) {
  const scenario = SCENARIOS[id](bed, ...options);
  if (scenario.before) {
    bed.configure(scenario.before);
    await bed.arrange(['apply', '-auto-approve']);
  }
  bed.configure(scenario.after, scenario.provider);
  return scenario;
}
