import { expect } from 'vitest';
import { failure } from '../../azure-simulator/index.js';
import { APPLY, AUTO, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { startInTerminal } from '../../support/pty.js';
import { expectDuplicateDeleted } from '../../support/shared-cases.js';
import { adopt, APPLICATION, applicationId, deployApplication, hurry } from '../../support/stacks.js';

const RESIZE = '-var=size=large';
const ADDRESS = 'azurerm_managed_application.nva';
const statusOf = (bed) => bed.azure.resource(applicationId(bed)).properties.provisioningState;
const deployedOf = (bed) => bed.azure.deployed.get(applicationId(bed).toLowerCase());

test.for([
  [
    'a system identity, a grant on the group, no deployments',
    { identity: 'system', grantOn: 'group' },
    { deploymentsReadable: false, graphReadable: true },
  ],
  ['a user identity, a grant below, no Graph', { identity: 'user', grantOn: 'below' }, { graphReadable: false }],
  [
    'another role, named by Azure, lagging lists',
    { role: 'Reader' },
    { conflictNamesId: true, listsShowDeleted: true },
  ],
])('deletes the duplicate alone: %s', ([, offer, switches], { bed }) => expectDuplicateDeleted(bed, offer, switches));

const forbidden = () => failure(403, 'AuthorizationFailed', 'No.');

test("with no Graph, never takes a person's grant of the known role for the template's", async ({ bed }) => {
  const { azure } = bed;
  const { role, principalId } = azure.offer;
  azure.offer.role = 'Contributor';
  const duplicate = await deployApplication(bed);
  const createdBy = azure.addPrincipal({ type: 'user' }).id;
  const personal = azure.addAssignment({ scope: duplicate.scope, role, principalId, createdBy });

  azure.deploymentsReadable = false;
  expect(exited(await bed.tf([...AUTO, '-var=size=a']), 1).stderr).toContain('whether a person added this one');
  expect(azure.writes('tf')).toEqual([]);

  azure.deploymentsReadable = true;
  exited(await bed.tf([...AUTO, RESIZE]), 0);
  expect(azure.writes('tf')).toEqual([`DELETE ${duplicate.id}`]);
  expect(azure.assignments).toContain(personal);
});

test('deletes nothing unattended that it does not know it can put back', async ({ bed }) => {
  const { azure } = bed;
  const duplicate = await deployApplication(bed);
  const expectRefusal = async (size, words) => {
    const { stderr } = await bed.tf([...AUTO, `-var=size=${size}`]);
    expect(azure.writes('tf')).toEqual([]);
    expect(stderr).toContain(words);
  };
  const denial = {
    scope: duplicate.scope,
    name: 'No grants',
    actions: ['Microsoft.Authorization/*'],
    allowed: ['Microsoft.Authorization/roleAssignments/delete'],
  };

  const lift = azure.intercept({ by: 'tf', path: /\/(?:permissions|denyAssignments)$/ }, forbidden);
  await expectRefusal('unread', 'cannot tell whether it may delete it: 403');
  lift();

  const group = azure.addPrincipal({ type: 'group', members: [azure.caller.objectId] });
  azure.denials = [{ ...denial, principals: [{ id: group.id, type: 'Group' }] }];
  await expectRefusal('group', '"No grants" names groups');

  azure.denials = [
    { ...denial, principals: [{ id: azure.caller.objectId.replaceAll('-', ''), type: 'ServicePrincipal' }] },
  ];
  await expectRefusal('dashless', '"No grants" would not let tf restore it');

  azure.denials = [];
  azure.permissions = [{ actions: ['*'], notActions: [], condition: "@Request[x] StringEquals 'y'" }];
  await expectRefusal('conditional', 'only under a condition');
});

test('at a terminal, a person may pick a delete that tf cannot vouch for', async ({ bed }) => {
  const duplicate = await deployApplication(bed);
  bed.azure.intercept({ by: 'tf', path: /\/permissions$/ }, forbidden);
  const terminal = startInTerminal(bed, [...AUTO, RESIZE]);
  await terminal.see('Which one is it?');
  await terminal.answer('cannot tell whether it may restore it', '\x1b[B');
  exited(await terminal.finished, 0);
  expect(bed.azure.writes('tf')).toEqual([`DELETE ${duplicate.id}`]);
});

test('spares an assignment that terraform manages', async ({ bed }) => {
  const duplicate = await deployApplication(bed);
  const { scope, roleDefinitionId, principalId, id } = duplicate;
  const managed = `resource "azurerm_role_assignment" "own" {\n scope = "${scope}"\n role_definition_id = "${roleDefinitionId}"\n principal_id = "${principalId}"\n}\n`;
  bed.write({ 'own.tf': `${managed}import {\n to = azurerm_role_assignment.own\n id = "${id}"\n}\n` });
  const { stderr } = exited(await bed.tf([...AUTO, RESIZE]), 1);
  expect(stderr).toContain('terraform manages it as azurerm_role_assignment.own');
  expect(bed.azure.writes('tf')).toEqual([]);
});

test('heals beside a look-alike that is in state', async ({ bed }) => {
  const duplicate = await deployApplication(bed);
  const { scope, principalId } = duplicate;
  const own = bed.azure.addAssignment({ scope, principalId });
  bed.write({
    'own.tf': `resource "azurerm_role_assignment" "own" {\n scope = "${scope}"\n role_definition_name = "Reader"\n principal_id = "${principalId}"\n}\n`,
  });
  await adopt(bed, { 'azurerm_role_assignment.own': own.id });
  exited(await bed.tf([...AUTO, RESIZE]), 0);
  expect(bed.azure.writes('tf')).toEqual([`DELETE ${duplicate.id}`]);
  expect(bed.azure.assignments).toContain(own);
});

test('heals a failed first create', async ({ bed }) => {
  const { principalId, role, deployerId } = bed.azure.offer;
  const left = bed.azure.addAssignment({ scope: applicationId(bed), role, principalId, createdBy: deployerId });
  bed.configure(`${APPLICATION}resource "terraform_data" "after" {\n input = ${ADDRESS}.id\n}\n`);
  exited(await bed.tf(AUTO), 0);
  expect(bed.azure.writes('tf')).toEqual([`DELETE ${left.id}`]);
  expect(statusOf(bed)).toBe('Succeeded');
  expect(Object.keys(bed.state())).toEqual([ADDRESS, 'terraform_data.after']);
  await requireCleanPlan(bed);
});

test('really deploys a change to a secure parameter alone, and never prints it', async ({ bed }) => {
  await deployApplication(bed);
  const { stderr } = exited(await bed.tf([...AUTO, '-var=password=second-password']), 0);
  expect(deployedOf(bed).password.value).toBe('second-password');
  expect(statusOf(bed)).toBe('Succeeded');
  expect(stderr + JSON.stringify(bed.journal())).not.toContain('second-password');
});

test('redeploys after a wait too, and in safe mode stops rather than exit 0', async ({ bed }) => {
  bed.azure.offer.grants = false;
  await deployApplication(bed);
  hurry(bed, 'operation-in-progress');
  bed.azure.offer.failWith = { code: 'AnotherOperationInProgress', message: 'Another operation is in progress.' };
  bed.azure.intercept({ path: /operationStatuses/ }, () => void delete bed.azure.offer.failWith);
  const change = '-var=password=second-password';

  expect(exited(await bed.tf([...APPLY, change]), 1).stderr).toContain(`--heal-finish=${ADDRESS}`);
  expect(exited(await bed.tf([...APPLY, change]), 1).stdout).toContain('No changes');
  expect(statusOf(bed)).toBe('Failed');

  exited(await bed.tf([...AUTO, change]), 0);
  expect(deployedOf(bed).password.value).toBe('second-password');
  expect(exited(await bed.tf([...APPLY, change]), 0).stderr).toBe('');
});

test('deploys once, though the diff never goes away', async ({ bed }) => {
  bed.azure.offer.defaults = { tier: { value: 'standard' } };
  await deployApplication(bed);
  bed.write({ 'after.tf': `resource "terraform_data" "after" {\n depends_on = [${ADDRESS}]\n}\n` });
  exited(await bed.tf(AUTO), 0);
  expect(bed.azure.writes('provider')).toHaveLength(2);
  expect(bed.state()).toHaveProperty(['terraform_data.after']);
});

test('puts the assignment back when the heal does not help', async ({ bed }) => {
  const duplicate = await deployApplication(bed);
  Object.assign(duplicate, { description: 'kept', condition: "@x StringEquals 'y'", conditionVersion: '2.0' });
  bed.azure.intercept(
    { method: 'DELETE' },
    () => void (bed.azure.offer.failWith = { code: 'InvalidTemplate', message: 'No.' }),
  );
  const { stderr } = exited(await bed.tf([...AUTO, RESIZE]), 1);
  expect(bed.azure.writes('tf')).toEqual([`DELETE ${duplicate.id}`, `PUT ${duplicate.id}`]);
  const { id, principalId, description, condition } = duplicate;
  expect(bed.azure.assignments).toMatchObject([{ id, principalId, description, condition }]);
  expect(stderr).toMatch(/InvalidTemplate[^]*Undone: Delete role assignment/);
});

test('restores, and exits 1, when the deployment succeeds without granting the role', async ({ bed }) => {
  const duplicate = await deployApplication(bed);
  bed.azure.intercept({ method: 'DELETE' }, () => void (bed.azure.offer.grants = false));
  expect(exited(await bed.tf([...AUTO, RESIZE]), 1).stderr).toContain('does not have its role');
  expect(bed.azure.assignments.map(({ id }) => id)).toEqual([duplicate.id]);
});

test('writes nothing in safe or dry-run, behind a deny assignment, or with two candidates', async ({ bed }) => {
  const duplicate = await deployApplication(bed);
  const attempt = async (mode, size) =>
    exited(await bed.tf([...APPLY, `--heal=${mode}`, `-var=size=${size}`], { env: { CI: 'true' } }), 1).stderr;

  expect(await attempt('safe', 'a')).toMatch(
    new RegExp(
      `az role assignment delete --ids ${duplicate.id}\\n.* apply .*--heal-finish[^]*--heal-allow=managed-app-role-exists`,
    ),
  );
  expect(await attempt('dry-run', 'b')).toContain('This is a dry run');
  bed.azure.denials.push({
    scope: duplicate.scope,
    name: 'System deny assignment',
    actions: ['Microsoft.Authorization/*'],
  });
  expect(await attempt('auto', 'c')).toContain(
    'The deny assignment "System deny assignment" would not let tf delete it',
  );
  bed.azure.denials.length = 0;
  bed.azure.deploymentsReadable = false;
  const { role, principalId } = bed.azure.offer;
  bed.azure.addAssignment({ scope: `${bed.azure.subscription}/resourceGroups/mrg-nva`, role, principalId });
  expect(await attempt('auto', 'd')).toContain('More than one assignment could be the duplicate');

  expect(bed.azure.writes('tf')).toEqual([]);
  expect(bed.journal().flatMap(({ changes }) => changes)).toEqual([]);
});

test('at a terminal, Enter is a no and a yes heals', async ({ bed }) => {
  const duplicate = await deployApplication(bed);
  const declined = startInTerminal(bed, [...APPLY, RESIZE]);
  declined.type('yes\r');
  await declined.answer('Make this repair? [y/N]', 'd');
  await declined.answer('Make this repair? [y/N]', '');
  const { stdout } = exited(await declined.finished, 1);
  expect(stdout).toMatch(
    new RegExp(`Delete role assignment ${duplicate.id}[^]*As +client ${bed.azure.caller.clientId}[^]*You declined`),
  );
  expect(bed.azure.writes('tf')).toEqual([]);

  const agreed = startInTerminal(bed, ['apply', '-var=size=huge']);
  await agreed.answer('Enter a value:', 'yes');
  await agreed.answer('Make this repair?', 'y');
  exited(await agreed.finished, 0);
  expect(bed.azure.writes('tf')).toEqual([`DELETE ${duplicate.id}`]);
  expect(deployedOf(bed).size.value).toBe('huge');
});

test('at a terminal, a person may pick among two candidates', async ({ bed }) => {
  const duplicate = await deployApplication(bed);
  bed.azure.deploymentsReadable = false;
  const { role, principalId } = bed.azure.offer;
  bed.azure.addAssignment({ scope: `${bed.azure.subscription}/resourceGroups/mrg-nva`, role, principalId });
  const terminal = startInTerminal(bed, [...APPLY, RESIZE]);
  await terminal.answer('Which one is it?', '\x1b[B');
  await terminal.answer('Make this repair?', 'y');
  exited(await terminal.finished, 0);
  expect(bed.azure.writes('tf')).toEqual([`DELETE ${duplicate.id}`]);
});
