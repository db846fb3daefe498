// Configurations, and the Azure that goes with them, that tests, the demo and the benchmark share.
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { failure, roleId } from '../azure-simulator/index.js';

const PLACE = 'resource_group_name = "rg-app"\n  location = "westeurope"';

export const connector = (name, body = '') =>
  `resource "azurerm_databricks_access_connector" "${name}" {\n  name = "${name}"\n  ${PLACE}\n  ${body}\n}\n`;

export const connectorId = (bed, name) => `${bed.azure.group}/providers/Microsoft.Databricks/accessConnectors/${name}`;

export const SYSTEM_IDENTITY = 'identity {\n    type = "SystemAssigned"\n  }';

export const assignment = (bed, name, principal, body = '') => `
resource "azurerm_role_assignment" "${name}" {
  scope = "${bed.azure.group}"
  role_definition_name = "Reader"
  principal_id = ${principal}
  ${body}
}
`;

export const eligibility = (bed, name, principal, body = '') => `
resource "azurerm_pim_eligible_role_assignment" "${name}" {
  scope = "${bed.azure.group}"
  role_definition_id = "${roleId(bed.azure.group, 'Reader')}"
  principal_id = ${principal}
  ${body}
}
`;

export const APPLICATION = `
variable "size" { default = "small" }
variable "password" {
  default = "first-password"
  sensitive = true
}
resource "azurerm_managed_application" "nva" {
  name = "nva"
  ${PLACE}
  kind = "MarketPlace"
  managed_resource_group_name = "mrg-nva"
  plan {
    name = "appliance"
    product = "appliance"
    publisher = "example"
    version = "1.0.0"
  }
  parameter_values = jsonencode({ size = { value = var.size }, password = { value = var.password } })
}
`;

export const applicationId = (bed, name = 'nva') =>
  `${bed.azure.group}/providers/Microsoft.Solutions/applications/${name}`;

/** Deploys the application once. Returns the assignment that its template will collide with. */
export async function deployApplication(bed, more = '') {
  bed.configure(APPLICATION + more);
  await bed.arrange(['apply', '-auto-approve']);
  bed.azure.requests.length = 0;
  return bed.azure.assignments.find(({ createdBy }) => createdBy === bed.azure.offer.deployerId);
}

/** Applies with import blocks, which spares the provider's 20-second pause after it creates an assignment. */
export async function adopt(bed, ids) {
  const blocks = Object.entries(ids).map(([address, id]) => `import {\n  to = ${address}\n  id = "${id}"\n}\n`);
  bed.write({ 'imports.tf': blocks.join('') });
  await bed.arrange(['apply', '-auto-approve']);
  rmSync(bed.path('imports.tf'));
  bed.azure.requests.length = 0;
}

/** An assignment whose principal is read by a data source that waits for a connector. */
export function churningAssignment(bed) {
  const upstream = 'azurerm_databricks_access_connector.up';
  const identities = ['blue', 'green'].map((name) => {
    const principalId = bed.azure.addPrincipal().id;
    bed.azure.addResource(`${bed.azure.group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/${name}`, {
      properties: { principalId },
    });
    return {
      principalId,
      text: `data "azurerm_user_assigned_identity" "${name}" {\n name = "${name}"\n resource_group_name = "rg-app"\n depends_on = [${upstream}]\n}\n`,
    };
  });
  bed.azure.addResource(connectorId(bed, 'up'), { tags: { tag: 'old' } });
  const text = `variable "tag" { default = "old" }
variable "green" { default = false }
locals {
  principal = var.green ? data.azurerm_user_assigned_identity.green.principal_id : data.azurerm_user_assigned_identity.blue.principal_id
}
${connector('up', 'tags = { tag = var.tag }')}${identities.map(({ text }) => text).join('')}${assignment(bed, 'reader', 'local.principal')}`;
  const existing = bed.azure.addAssignment({ principalId: identities[0].principalId });
  const ids = (prefix) => ({
    [prefix + upstream]: connectorId(bed, 'up'),
    [`${prefix}azurerm_role_assignment.reader`]: existing.id,
  });
  return { text, ids, existing, green: identities[1].principalId };
}

/** Eligibilities in state under the keys `p0`, `p1` and so on, of which the first `expired` are gone from Azure. */
export async function expireEligibilities(bed, { count = 3, expired = 2, more = '' } = {}) {
  const people = Array.from({ length: count }, (_, index) => [
    `p${index}`,
    bed.azure.addPrincipal({ type: 'user' }).id,
  ]);
  bed.configure(
    eligibility(bed, 'team', 'each.value', `for_each = ${JSON.stringify(Object.fromEntries(people))}`) + more,
  );
  await bed.arrange(['apply', '-auto-approve']);
  const gone = people.slice(0, expired).map(([, id]) => id);
  bed.azure.schedules = bed.azure.schedules.filter(({ principalId }) => !gone.includes(principalId));
  useOldPimProvider(bed);
  bed.azure.requests.length = 0;
  return gone;
}

/** The address of one of those eligibilities. */
export const teamMember = (key) => `azurerm_pim_eligible_role_assignment.team["${key}"]`;

export function useOldPimProvider(bed) {
  const { azure } = bed;
  const ids = () =>
    azure.schedules.map((one) => `${one.scope}|${one.roleDefinitionId}|${one.principalId}`.toLowerCase());
  azure.intercept({ path: /^\/live-schedules$/ }, () => ({ status: 200, body: ids() }));
  bed.env.PIM_SHIM_SCHEDULES = `${azure.url}/live-schedules`;
  const shim = fileURLToPath(new URL('pim-shim.js', import.meta.url));
  bed.write(
    {
      '../bin/old-terraform': `#!/bin/sh\ncase "$1" in state|show) exec "${bed.binary}" "$@";; esac\nexec node "${shim}" "${bed.binary}" "$@"\n`,
    },
    0o755,
  );
  bed.env.TF_HEAL_BINARY = 'old-terraform';
}

/** Shortens the pauses of these playbooks, as a team may. */
export function hurry(bed, ...playbooks) {
  bed.write({ '.tf-heal.yaml': `options:\n${playbooks.map((id) => `  ${id}: { wait: 200ms }\n`).join('')}` });
}

/** With no provider: a resource that fails the first time, and a retry rule for it. */
export function flaky(bed, main, { wait = '10ms', after = '', failures = 1 } = {}) {
  const marks = Array.from({ length: failures }, (_, n) => `test -f failed${n} || { touch failed${n}; exit 7; }`);
  bed.write({
    '.tf-heal.yaml': `retry:\n  - { name: flaky, pattern: "exit status 7", wait: ${wait} }\n`,
    'main.tf': `${main}
resource "terraform_data" "flaky" {
  depends_on = [${after}]
  provisioner "local-exec" {
    command = "${marks.join('; ')}"
  }
}
`,
  });
}

/** Puts a logging script before terraform. Returns a function that lists the subcommands run since. */
export function logRuns(bed) {
  const inner = bed.env.TF_HEAL_BINARY ?? bed.binary;
  const log = 'case "$1" in -chdir=*) shift;; esac; case "$1" in state) echo "$1 $2";; *) echo "$1";; esac';
  const script = `#!/bin/sh\n(${log}) >> "${bed.root}/runs"\nexec "${inner}" "$@"\n`;
  bed.write({ '../bin/logged': script }, 0o755);
  bed.write({ '../runs': '' });
  bed.env.TF_HEAL_BINARY = 'logged';
  return () => bed.read('../runs').split('\n').filter(Boolean);
}

export const data = (name, body = '') => `resource "terraform_data" "${name}" {\n${body}\n}\n`;

/** Puts a shell script before terraform, which is `$REAL` in it. Returns the environment that selects it. */
export function hook(bed, script) {
  bed.write({ '../bin/hooked': `#!/bin/sh\nREAL="${bed.binary}"\n${script}\nexec "$REAL" "$@"\n` }, 0o755);
  return { TF_HEAL_BINARY: 'hooked' };
}

export const provisioner = (command, more = '') => `provisioner "local-exec" {\ncommand = "${command}"\n${more}\n}`;

export const applicationStatus = (bed, name) =>
  bed.azure.resource(applicationId(bed, name)).properties.provisioningState;

/** The provider recovers a deleted vault, and the read after that is refused once, which taints it. */
export function recoverAndTaint(bed, body = '', more = '') {
  const { azure } = bed;
  const id = `${azure.group}/providers/Microsoft.KeyVault/vaults/kv-app`;
  bed.configure(
    `resource "azurerm_key_vault" "app" {\n name = "kv-app"\n resource_group_name = "rg-app"\n location = "westeurope"\n tenant_id = "${azure.tenant}"\n sku_name = "standard"\n public_network_access_enabled = false\n ${body}\n}\n${more}`,
  );
  const sku = { family: 'A', name: 'standard' };
  const properties = { tenantId: azure.tenant, sku, softDeleteRetentionInDays: 90, publicNetworkAccess: 'Disabled' };
  azure.deletedVaults.push({ id, location: 'westeurope', properties });
  const { objectId } = azure.caller;
  azure.addAssignment({ principalId: objectId, role: 'Contributor', createdOn: new Date().toISOString() });
  const message = `The client '${objectId}' with object id '${objectId}' does not have authorization to perform action 'Microsoft.KeyVault/vaults/read' over scope '${id}' or the scope is invalid.`;
  let reads = 0;
  azure.intercept({ method: 'GET', by: 'provider', path: /\/vaults\/kv-app$/ }, () =>
    azure.resource(id) && ++reads === 2 ? failure(403, 'AuthorizationFailed', message) : undefined,
  );
  bed.write({ '.tf-heal.yaml': 'options:\n  rbac-propagation: { wait: 1s }\n' });
  return id;
}

/** The principal of each grant that was sent to Azure. */
export const granted = (bed) =>
  bed.azure.requests
    .filter(({ method, body }) => method === 'PUT' && body)
    .map(({ body }) => body.properties.principalId);

/** The principal of the connector `app`, once that has a system identity. */
export const PRINCIPAL = 'azurerm_databricks_access_connector.app.identity[0].principal_id';

export async function withoutIdentity(bed) {
  bed.configure(connector('app'));
  await bed.arrange(['apply', '-auto-approve']);
  bed.azure.requests.length = 0;
}

export async function adoptChurningAssignment(bed) {
  const stack = churningAssignment(bed);
  bed.configure(stack.text);
  await adopt(bed, stack.ids(''));
  return stack;
}

/** Two local backends, `dev` and `prod`, with the same state. Returns a function that selects one. */
export async function withTwoBackends(bed) {
  const base = `terraform {\n backend "local" {}\n}\n${data('base')}`;
  const use = (name) => bed.arrange(['init', '-reconfigure', `-backend-config=path=${name}.tfstate`]);
  bed.write({ 'main.tf': base });
  await use('dev');
  await bed.arrange(['apply', '-auto-approve']);
  // A copy has the same lineage.
  bed.write({ 'prod.tfstate': bed.read('dev.tfstate') });
  flaky(bed, base, { wait: '2s' });
  return use;
}

export const newIdentity = ({ azure }) => ({
  type: 'SystemAssigned',
  principalId: azure.addPrincipal().id,
  tenantId: azure.tenant,
});

/** A run that was queued on the lock gets it as soon as the first attempt ends. */
export const queuedRun = (bed) =>
  hook(
    bed,
    `if [ "$1" = apply ] && [ ! -f queued ]; then touch queued; "$REAL" "$@"; code=$?
"$REAL" -chdir=../other apply -auto-approve -state=../work/terraform.tfstate > ../other.log 2>&1; exit $code; fi`,
  );
