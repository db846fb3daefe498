import { expect } from 'vitest';
import { failure } from '../azure-simulator/index.js';
import { Limits } from '../azure-simulator/limits.js';
import { APPLY, exited, requireCleanPlan, test } from '../support/e2e.js';
import { assignment, connector, connectorId } from '../support/stacks.js';

const place = (group) => `resource_group_name = "${group}"\n location = "westeurope"`;

const machine = ({ azure }, name, size, more = `name = "${name}"\n ${place('rg-app')}`) => `
resource "azurerm_linux_virtual_machine" "${name}" {
  ${more}
  size = "${size}"
  admin_username = "operator"
  admin_password = "Not-a-real-passw0rd"
  disable_password_authentication = false
  network_interface_ids = ["${azure.group}/providers/Microsoft.Network/networkInterfaces/nic"]
  source_image_id = "${azure.group}/providers/Microsoft.Compute/images/base"
  os_disk {
    caching = "None"
    storage_account_type = "Standard_LRS"
  }
}
`;

const account = (name, more = `name = "${name}"\n ${place('rg-app')}`) =>
  `resource "azurerm_storage_account" "${name}" {\n ${more}\n account_tier = "Standard"\n account_replication_type = "LRS"\n}\n`;

const securityGroup = (name, more) => `resource "azurerm_network_security_group" "${name}" {\n ${more}\n}\n`;

/** One resource for each of a restricted size, a full quota, a taken name and a lock. */
function obstruct(bed) {
  const { azure } = bed;
  const [locked, other] = ['rg-locked', 'rg-other'].map((name) =>
    azure.ensureGroup(`${azure.subscription}/resourceGroups/${name}`),
  );
  azure.limits.size('Standard_B2s').isRestricted = true;
  azure.limits.quotas.standardDSv5Family = { limit: 10, used: 8 };
  azure.limits.addLock(locked, 'ReadOnly', { notes: 'Frozen for the audit' });
  azure.addResource(`${other}/providers/Microsoft.Storage/storageAccounts/logs`);
  return (
    machine(bed, 'restricted', 'Standard_B2s') +
    machine(bed, 'big', 'Standard_D4s_v5') +
    account('logs') +
    securityGroup('locked', `name = "locked"\n ${place('rg-locked')}`)
  );
}

const check = async (bed, code, ...args) =>
  JSON.parse(exited(await bed.tf(['heal', 'check', '--json', ...args]), code).stdout);
const verdictsIn = ({ findings }) => Object.fromEntries(findings.map(({ playbook, verdict }) => [playbook, verdict]));

test("diagnoses five failures with Azure's answers, and from the text when Azure refuses or hangs", async ({ bed }) => {
  const { azure } = bed;
  bed.configure(obstruct(bed) + securityGroup('denied', `name = "denied"\n ${place('rg-app')}`));
  const { objectId } = azure.caller;
  azure.intercept({ method: 'PUT', path: /\/denied$/ }, ({ path }) => {
    const message = `The client '${objectId}' with object id '${objectId}' does not have authorization to perform action 'Microsoft.Network/networkSecurityGroups/write' over scope '${path}' or the scope is invalid.`;
    return failure(403, 'AuthorizationFailed', message);
  });
  const diagnose = async () => {
    exited(await bed.tf([...APPLY, '--heal-deny=rbac-propagation', '--heal-report=report.json']), 1);
    const { diagnoses } = JSON.parse(bed.read('report.json'));
    return Object.fromEntries(
      diagnoses.map(({ id, cause, next, commands }) => [id, [cause, next, ...commands].join(' ')]),
    );
  };
  const saying = (words) =>
    Object.fromEntries(Object.entries(words).map(([id, pattern]) => [id, expect.stringMatching(pattern)]));

  expect(await diagnose()).toEqual(
    saying({
      capacity: /may not use Standard_B2s in westeurope.*Standard_D2s_v5 \(2 vCPUs, 8 GB\)/,
      quota: /Standard DSv5 Family vCPUs.*limit is 10, 8 are in use.*az quota update .*value=12/,
      'name-taken': /held by \S+rg-other\S+logs/,
      'scope-locked': /ReadOnly lock "keep" on \S+rg-locked.*Frozen for the audit/,
      'missing-permission': new RegExp(`${objectId} --role 'Network Contributor' --scope ${azure.group}$`),
    }),
  );
  const fromText = saying({
    capacity: /^Azure cannot provide Standard_B2s in westeurope/,
    quota: /standardDSv5Family Cores in westeurope: the limit is 10/,
    'name-taken': /^The name "logs" is taken\. Choose/,
    'scope-locked': /^A lock on \S+rg-locked forbids this write/,
    'missing-permission': /lacks Microsoft.Network\/networkSecurityGroups\/write.*grant "Network Contributor"/,
  });
  const ARM = { by: 'tf', path: /^\/(?:subscriptions|providers)\// };
  const stopRefusing = azure.intercept(ARM, () => failure(403, 'AuthorizationFailed', 'No.'));
  expect(await diagnose()).toEqual(fromText);
  stopRefusing();
  azure.intercept(ARM, () => new Promise(() => {}));
  const unanswered = Object.entries(await diagnose());
  const notice = ' Azure did not answer in time, so this is based only on the text of the error.';
  expect(unanswered.filter(([, advice]) => !advice.includes(notice))).toEqual([]);
  expect(Object.fromEntries(unanswered.map(([id, advice]) => [id, advice.replace(notice, '')]))).toEqual(fromText);
  expect(azure.writes('tf')).toEqual([]);
});

test('foresees all five, stops a preflight before it writes, and finds nothing once the way is clear', async ({
  bed,
}) => {
  const { azure } = bed;
  azure.graphReadable = true;
  const owner = azure.permissions;
  azure.permissions = [{ actions: ['*'], notActions: ['Microsoft.Authorization/*/Write'] }];
  bed.configure(obstruct(bed) + assignment(bed, 'reader', `"${azure.addPrincipal().id}"`));
  await bed.arrange(['plan', '-out=p']);
  const passing = ['quota', 'name-taken', 'scope-locked', 'missing-permission'];

  const checked = await check(bed, 2, 'p');
  expect([verdictsIn(checked), checked.unchecked]).toEqual([
    { capacity: 'refusal', ...Object.fromEntries(passing.map((id) => [id, 'warning'])) },
    [],
  ]);
  expect(checked.findings.find(({ playbook }) => playbook === 'missing-permission').cause).toContain(
    azure.caller.clientId,
  );

  const deny =
    '--heal-deny=quota,capacity:azurerm_linux_virtual_machine.restricted,name-taken:azurerm_storage_account.other';
  exited(await bed.tf(['apply', '--heal-preflight', deny, '--heal-report=report.json', 'p']), 1);
  expect(verdictsIn(JSON.parse(bed.read('report.json')))).toEqual({
    'name-taken': 'refusal',
    'scope-locked': 'refusal',
    'missing-permission': 'refusal',
  });
  const review = ['plan', '--heal=reviewed', '-no-color', '-out=reviewed'];
  expect(exited(await bed.tf(review), 1).stderr).toContain('Standard_B2s');
  const warned = exited(await bed.tf([...review, '--heal-deny=capacity']), 0);
  expect(warned.stderr).toContain('Frozen for the audit');
  expect(azure.writes()).toEqual([]);

  azure.permissions = owner;
  azure.limits = new Limits();
  azure.resources.delete([...azure.resources.keys()].find((id) => id.endsWith('/logs')));
  expect(await check(bed, 0, 'p')).toMatchObject({ findings: [], unchecked: [] });
  expect(exited(await bed.tf(['heal', 'playbooks']), 0).stdout).not.toMatch(/^(?:quota|capacity)/m);
});

test('imports what exists before the apply, but not what the plan hands over', async ({ bed }) => {
  bed.azure.addResource(connectorId(bed, 'app'));
  bed.configure(connector('app'));
  exited(await bed.tf([...APPLY, '--heal-preflight', '--heal-allow=already-exists']), 0);
  expect([bed.journal()[0].attempts, bed.azure.writes()]).toEqual([1, []]);
  await requireCleanPlan(bed);

  bed.configure(connector('app').replace('"app" {', '"renamed" {'));
  expect(await check(bed, 0)).toMatchObject({ findings: [], unchecked: [] });
});

test('checks 2,000 resources of five kinds in at most 150 requests', async ({ bed }) => {
  const { azure } = bed;
  azure.pageSize = 1000;
  azure.graphReadable = true;
  const groups = Array.from({ length: 20 }, (_, index) =>
    azure.ensureGroup(`${azure.subscription}/resourceGroups/rg-${index}`),
  );
  azure.addResource(`${groups[7]}/providers/Microsoft.Network/networkSecurityGroups/nsg7`);
  azure.limits.quotas.standardBSFamily = { limit: 99 };
  bed.write({ 'principals.json': JSON.stringify(Array.from({ length: 800 }, () => azure.addPrincipal().id)) });
  const many = (count, name) =>
    `count = ${count}\n name = "${name}\${count.index}"\n ${place('rg-${count.index % 20}')}`;
  bed.configure(`
${securityGroup('many', many(600, 'nsg'))}
${machine(bed, 'many', 'Standard_B2s', many(50, 'vm'))}
${account('many', many(50, 'account'))}
resource "azurerm_user_assigned_identity" "many" {
  ${many(500, 'identity')}
}
locals { principals = jsondecode(file("principals.json")) }
resource "azurerm_role_assignment" "many" {
  count = 800
  scope = "${azure.subscription}/resourceGroups/rg-\${count.index % 20}"
  role_definition_name = "Reader"
  principal_id = local.principals[count.index]
}`);
  const { findings, unchecked } = await check(bed, 2);

  expect(findings.filter(({ playbook }) => playbook !== 'quota')).toMatchObject([
    { playbook: 'already-exists', address: 'azurerm_network_security_group.many[7]' },
  ]);
  expect(findings.find(({ playbook }) => playbook === 'quota').cause).toContain('the plan needs 100 more');
  expect(unchecked).toMatchObject([{ playbook: 'name-taken', reason: expect.stringContaining('(10 resources') }]);
  expect(azure.requests.filter(({ by }) => by === 'tf').length).toBeLessThanOrEqual(150);
});
