import { expect } from 'vitest';
import { APPLY, AUTO, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { addEnvironment, commit, readPlan, writeFix } from '../../support/patches.js';
import { adopt, connector, connectorId } from '../../support/stacks.js';

const application = (name, more = '') => `
resource "azurerm_managed_application" "nva" {
  ${more}
  name = ${name}
  resource_group_name = "rg-app"
  location = "westeurope"
  kind = "MarketPlace"
  managed_resource_group_name = "mrg-\${${name}}"
  plan {
    name = "appliance"
    product = "appliance"
    publisher = "example"
    version = "1.0.0"
  }
  parameter_values = jsonencode({
    size = {
      value = "small" # one scale unit
    },
    password = {
      value = var.password
    }
  })
}
variable "password" {
  default = "first-password"
  sensitive = true
}
`;

test('an application that redeploys for nothing, in a local module and under for_each', async ({ bed }) => {
  const { azure } = bed;
  const HUB = 'module.hub.azurerm_managed_application.nva';
  bed.configure(
    `module "hub" {\n source = "./hub"\n}\n${application('each.key', 'for_each = toset(["east", "west"])')}`,
  );
  bed.write({ 'hub/main.tf': application('"nva"') });
  await bed.arrange(['get']);
  await commit(bed);
  const other = addEnvironment(bed, 'other');
  azure.offer.defaults = { tier: { value: 'premium' } };
  await bed.arrange([...APPLY, `-target=${HUB}`], other);
  azure.offer.defaults = { tier: { value: 'standard' }, zones: { value: ['1', '2'] } };
  await bed.arrange(APPLY);

  // The same command again collides. The heal names the parameters, and the summary has the diff.
  const ci = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: bed.path('../summary') };
  const healed = exited(await bed.tf([...AUTO, `-target=${HUB}`], { env: ci }), 0);
  expect(healed.stderr).toMatch(
    /RoleAssignmentExists[^]*Prevention +hub\/main.tf:\d+: Add tier, zones to parameter_values/,
  );
  expect(healed.stderr).toMatch(/Not proved yet[^]*heal fix --from \d+/);
  expect(bed.read('../summary')).toMatch(/```diff\n[^]*\n\+ +tier += \{ value = "standard" \}/);

  const { stdout, stderr } = await writeFix(bed);
  expect(stderr).toContain('Proved');
  expect(stdout + stderr + bed.read('../summary')).not.toContain('first-password');
  azure.requests.length = 0;
  await bed.arrange(APPLY);
  expect(azure.writes()).toEqual([]);
  await requireCleanPlan(bed);
  const again = exited(await bed.tf(['heal', 'fix', '--write']), 0);
  expect([again.stdout, again.stderr]).toEqual(['', expect.stringContaining('Nothing to fix')]);

  // There the module's application exists, and the other two are new.
  const elsewhere = Object.values(await readPlan(bed, [], other)).filter(({ after }) => after?.parameter_values);
  expect(elsewhere.map(({ after }) => Object.keys(JSON.parse(after.parameter_values)))).toEqual(
    Array(3).fill(['password', 'size']),
  );
});

test('churn behind a diff that never settles, under for_each in a module, and behind a data source', async ({
  bed,
}) => {
  const { azure } = bed;
  const identityId = (group, name) => `${group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/${name}`;
  const [cluster, own] = ['cluster', 'own'].map((name) => {
    const { id: principalId, appId: clientId } = azure.addPrincipal();
    return azure.addResource(identityId(azure.group, name), { properties: { principalId, clientId } });
  });
  const network = azure.addResource(connectorId(bed, 'network'), { tags: { stage: 'old' } });
  const grant = (name, role, source, more = '') =>
    `resource "azurerm_role_assignment" "${name}" {\n${more}\nscope = "${azure.group}"\nrole_definition_name = ${role}\nprincipal_id = ${source}.principal_id\n}\n`;
  const identity = (mode, name, more = '') =>
    `${mode} "azurerm_user_assigned_identity" "${name}" {\nname = "${name}"\nresource_group_name = "rg-app"\n${more}\n}\n`;
  const UPSTREAM = 'azurerm_databricks_access_connector.network';
  bed.configure(
    `variable "stage" { default = "old" }\n${connector('network', 'tags = { stage = var.stage }')}` +
      `module "aks" {\nsource = "./aks"\ndepends_on = [${UPSTREAM}]\n}\n` +
      identity('resource', 'own', 'location = "westeurope"') +
      identity('data', 'own', `depends_on = [${UPSTREAM}]`) +
      grant('own', '"Reader"', 'data.azurerm_user_assigned_identity.own'),
  );
  bed.write({
    'aks/main.tf':
      identity('data', 'cluster') +
      grant(
        'subnet',
        'each.key',
        'data.azurerm_user_assigned_identity.cluster',
        'for_each = toset(["Reader", "Owner"])',
      ),
  });
  await bed.arrange(['get']);
  await commit(bed);
  const assign = ({ properties: { principalId } }, role) => azure.addAssignment({ principalId, role }).id;
  const assignments = {
    'azurerm_role_assignment.own': assign(own, 'Reader'),
    'module.aks.azurerm_role_assignment.subnet["Reader"]': assign(cluster, 'Reader'),
    'module.aks.azurerm_role_assignment.subnet["Owner"]': assign(cluster, 'Owner'),
  };
  await adopt(bed, { [UPSTREAM]: network.id, 'azurerm_user_assigned_identity.own': own.id, ...assignments });
  azure.policyTags.set(network.id.toLowerCase(), { owner: 'policy' });
  network.tags.owner = 'policy';
  await bed.arrange([...APPLY, `-target=${UPSTREAM}`]);

  const { stdout, stderr } = await writeFix(bed);
  for (const address of Object.keys(assignments)) expect(stderr).toContain(address);
  expect(stdout.match(/^\+(?!\+).+/gm).map((line) => line.slice(1).trim().replace(/ +/g, ' '))).toEqual([
    ...['lifecycle {', 'ignore_changes = [tags["owner"]]', '}'],
    'principal_id = azurerm_user_assigned_identity.own.principal_id',
  ]);
  azure.requests.length = 0;
  await bed.arrange(APPLY);
  expect(azure.writes()).toEqual([]);
  await requireCleanPlan(bed);

  // A real change is not hidden, and the direct reference outlasts it.
  const changes = await readPlan(bed, ['-var=stage=new']);
  expect(changes[UPSTREAM].after.tags).toEqual({ stage: 'new', owner: 'policy' });
  expect(changes['azurerm_role_assignment.own'].actions).toEqual(['no-op']);

  // A tag that somebody takes out of the code plans just like one that a policy adds.
  await commit(bed);
  bed.write({ 'main.tf': bed.read('main.tf').replace('{ stage = var.stage }', '{}') });
  const refused = exited(await bed.tf(['heal', 'fix', '--write']), 0);
  expect([refused.stdout, refused.stderr]).toEqual([
    '',
    expect.stringContaining('an uncommitted change takes stage out of the code'),
  ]);
});
