// Each check of rights beside the real provider: the apply fails where tf says so, and works where tf says nothing.
import { expect } from 'vitest';
import { providerBlock } from '../../support/bed.js';
import { APPLY, exited, test } from '../../support/e2e.js';
import { assignment, connector, PRINCIPAL, SYSTEM_IDENTITY, withoutIdentity } from '../../support/stacks.js';

const READER = [{ actions: ['*/read'] }];
const REVIEWED = { env: { TF_HEAL: 'reviewed' } };
const PLAN = ['plan', '-no-color', '-out=p'];

const securityGroups = (count, more = '') => `
resource "azurerm_network_security_group" "many" {
  count = ${count}
  name = "nsg\${count.index}"
  resource_group_name = "rg-app"
  location = "westeurope"
  ${more}
}
`;

const check = async (bed, code, ...args) =>
  JSON.parse(exited(await bed.tf(['heal', 'check', '--json', ...args]), code).stdout);
const inOneLine = (text) => text.replace(/\s+/g, ' ');

test('a Reader plans, and names the role that the applying identity lacks on 40 resources, once', async ({ bed }) => {
  const { azure } = bed;
  azure.permissions = READER;
  const applier = azure.addClient();
  const asApplier = {
    env: { TF_HEAL: 'reviewed', ARM_CLIENT_ID: applier.clientId, ARM_CLIENT_SECRET: applier.secret },
  };
  azure.addAssignment({ principalId: applier.objectId, role: azure.addRole('Data', { actions: ['*.Databricks/*'] }) });
  bed.configure(securityGroups(40) + connector('app'));

  const unnamed = exited(await bed.tf(PLAN, REVIEWED), 0);
  expect(inOneLine(unnamed.stderr)).toContain('set TF_HEAL_APPLY_IDENTITY to its object id. (41 resources');
  expect(unnamed.stderr).not.toContain('Warning');

  bed.write({ '.tf-heal.yaml': `apply_identity: ${applier.objectId}\n` });
  const named = exited(await bed.tf(PLAN, REVIEWED), 0);
  expect(named.stderr).toContain('azurerm_network_security_group.many[0] and 39 more instances');
  const { findings, unchecked } = await check(bed, 2, 'p');
  expect([findings.length, findings[0].addresses.length, unchecked]).toEqual([1, 40, []]);
  expect(findings[0].commands).toEqual([expect.stringContaining(`${applier.objectId} --role 'Network Contributor'`)]);

  const stopped = exited(await bed.tf(['apply', '-no-color', 'p'], asApplier), 1);
  expect(inOneLine(stopped.stderr)).toContain('lacks Microsoft.Network/networkSecurityGroups/write');
  expect(azure.writes()).toEqual([]);
  const failed = exited(await bed.terraform(['apply', '-no-color', 'p'], asApplier), 1);
  expect(failed.stderr.match(/with azurerm_network_security_group/g)).toHaveLength(40);
  expect(Object.keys(bed.state())).toEqual(['azurerm_databricks_access_connector.app']);

  const team = azure.addPrincipal({ type: 'group', members: [applier.objectId] });
  azure.addAssignment({ principalId: team.id, role: azure.addRole('Nets', { actions: ['Microsoft.Net*/*'] }) });
  bed.configure(securityGroups(2) + connector('app'));
  expect(exited(await bed.tf(PLAN, REVIEWED), 0).stderr).toBe('');
  exited(await bed.tf(['apply', 'p'], asApplier), 0);
});

test('stays quiet about a right that the plan grants, and about a scope that is not known yet', async ({ bed }) => {
  const { azure } = bed;
  azure.permissions = READER;
  azure.addAssignment({ principalId: azure.caller.objectId, role: 'Role Based Access Control Administrator' });
  bed.configure(`
resource "terraform_data" "scope" { input = "${azure.group}" }
resource "azurerm_role_assignment" "own" {
  scope = terraform_data.scope.output
  role_definition_name = "Network Contributor"
  principal_id = "${azure.caller.objectId}"
}
${securityGroups(1, 'depends_on = [azurerm_role_assignment.own]')}`);
  const result = exited(await bed.tf([...APPLY, '--heal-preflight', '--heal-report=report.json']), 0);
  expect(JSON.parse(bed.read('report.json')).findings).toEqual([]);
  expect(inOneLine(result.stderr)).toMatch(/this plan may give it that right/);
  expect(inOneLine(result.stderr)).toMatch(/scope of the change is not known yet/);
});

test('foresees a delete that a deny assignment forbids, and one that a role leaves out', async ({ bed }) => {
  const { azure } = bed;
  bed.configure(connector('app'));
  const denial = { scope: azure.group, name: 'Keep the stack', actions: ['*/delete'] };
  azure.denials.push(denial);
  expect(await check(bed, 0)).toMatchObject({ findings: [], unchecked: [] });
  await bed.arrange(APPLY);
  const destroy = ['destroy', '-auto-approve', '-no-color'];

  expect((await check(bed, 2, '-destroy')).findings).toMatchObject([{ cause: expect.stringContaining(denial.name) }]);
  expect(exited(await bed.terraform(destroy), 1).stderr).toContain('DenyAssignmentAuthorizationFailed');

  denial.excludePrincipals = [{ id: azure.caller.objectId, type: 'ServicePrincipal' }];
  azure.permissions = [{ actions: ['*'], notActions: ['*/delete'] }];
  const stopped = exited(await bed.tf([...APPLY, '-destroy', '--heal-preflight']), 1);
  expect(inOneLine(stopped.stderr)).toContain('lacks Microsoft.Databricks/accessConnectors/delete');
  expect(exited(await bed.terraform(destroy), 1).stderr).toContain('AuthorizationFailed');

  azure.permissions = [{ actions: ['*'] }];
  expect(await check(bed, 0, '-destroy')).toMatchObject({ findings: [], unchecked: [] });
  await bed.arrange(destroy);
});

test('a lock only warns in the plan stage, and stops the apply untouched until it is lifted', async ({ bed }) => {
  const { azure } = bed;
  azure.limits.addLock(azure.group, 'ReadOnly');
  bed.configure(connector('app') + 'resource "terraform_data" "other" {}\n');
  const warned = exited(await bed.tf(PLAN, REVIEWED), 0);
  expect(inOneLine(warned.stderr)).toContain('The apply will fail here, unless the cause is fixed first.');
  expect(inOneLine(warned.stderr)).toContain('lists no repair. Unless Azure changes first, the apply will fail');

  const stopped = exited(await bed.tf(['apply', '-no-color', 'p'], REVIEWED), 1);
  expect(inOneLine(stopped.stderr)).toContain('forbidden by the ReadOnly lock "keep"');
  expect([azure.writes(), bed.state()]).toEqual([[], {}]);

  azure.limits.locks = [];
  exited(await bed.tf(['apply', '-no-color', 'p'], REVIEWED), 0);
  expect(Object.keys(bed.state())).toHaveLength(2);
});

test('the apply checks again before the first of two steps, so that the plan file outlives the stop', async ({
  bed,
}) => {
  const { azure } = bed;
  await withoutIdentity(bed);
  azure.permissions = READER;
  bed.configure(connector('app', SYSTEM_IDENTITY) + assignment(bed, 'reader', PRINCIPAL));
  exited(await bed.tf(PLAN, REVIEWED), 0);
  azure.permissions = [{ actions: ['*'], notActions: ['Microsoft.Authorization/*/Write'] }];
  const before = [bed.read('terraform.tfstate'), azure.writes()];

  const stopped = exited(await bed.tf(['apply', '-no-color', 'p'], REVIEWED), 1);
  expect(inOneLine(stopped.stderr)).toContain('Nothing was changed, so this plan file can then be applied.');
  expect([bed.read('terraform.tfstate'), azure.writes()]).toEqual(before);
});

test("judges the delete of a removed block by its provider's identity, or not at all", async ({ bed }) => {
  const { azure } = bed;
  const { clientId, secret } = azure.addClient({ permissions: [{ actions: ['*'] }] });
  const signIn = `client_id = "${clientId}"\n client_secret = "${secret}"`;
  azure.permissions = READER;
  bed.configure(connector('app'), providerBlock(signIn));
  await bed.arrange(APPLY);

  bed.configure('', providerBlock(signIn) + providerBlock('alias = "other"'));
  const report = ['--heal-preflight', '--heal-report=report.json'];
  await bed.arrange(['plan', '-out=p']);
  const unsure = await check(bed, 0, 'p');
  expect(unsure.unchecked).toContainEqual(expect.objectContaining({ reason: expect.stringContaining('signs in as') }));
  bed.configure('', providerBlock(signIn));
  exited(await bed.tf([...APPLY, ...report]), 0);
  expect(JSON.parse(bed.read('report.json'))).toMatchObject({ findings: [], unchecked: [] });
});
