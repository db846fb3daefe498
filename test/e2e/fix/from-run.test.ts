import { expect } from 'vitest';
import { failure } from '../../azure-simulator/index.js';
import { APPLY, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { addEnvironment, commit, writeFix } from '../../support/patches.js';
import { connector, connectorId } from '../../support/stacks.js';

const STACK = `variable "patience" { default = "5m" }
data "azurerm_client_config" "current" {}
data "azurerm_resource_group" "app" {
  name = "rg-app"
}
resource "azurerm_user_assigned_identity" "app" {
  name = "app"
  resource_group_name = "rg-app"
  location = "westeurope"
}
resource "azurerm_role_assignment" "lagging" {
  scope = data.azurerm_resource_group.app.id
  role_definition_name = "Reader"
  principal_id = azurerm_user_assigned_identity.app.principal_id
  timeouts {
    create = var.patience
  }
}
resource "azurerm_role_assignment" "caller" {
  scope = data.azurerm_resource_group.app.id
  role_definition_name = "Contributor"
  principal_id = data.azurerm_client_config.current.object_id
  principal_type = "ServicePrincipal"
}
resource "azurerm_network_security_group" "unregistered" {
  name = "unregistered"
  resource_group_name = "rg-app"
  location = "westeurope"
}
${['denied', 'first', 'second', 'exists'].map((name) => connector(name)).join('')}`;

/** Azure refuses whatever comes too early, for as long as the code lets it. */
function refuseEarlyWrites({ azure }) {
  const { objectId } = azure.caller;
  const groupOf = ({ path }) => path.split('/providers/')[0];
  azure.intercept({ method: 'PUT', path: /roleAssignments/ }, ({ body: { properties } }) => {
    const message = `Principal ${properties.principalId.replaceAll('-', '')} does not exist in the directory ${azure.tenant}.`;
    return properties.principalType ? undefined : failure(400, 'PrincipalNotFound', message);
  });
  // The first try in the first environment is always too early, however the machine orders the two.
  const early = (name, isReady, refuse) => {
    let tries = 0;
    azure.intercept({ method: 'PUT', path: new RegExp(`/${name}$`) }, (request) =>
      tries++ > 0 && isReady(groupOf(request)) ? undefined : refuse(request),
    );
  };
  early(
    'denied',
    (group) => azure.assignments.some(({ scope, principalId }) => scope === group && principalId === objectId),
    ({ path }) =>
      failure(
        403,
        'AuthorizationFailed',
        `The client '${objectId}' with object id '${objectId}' does not have authorization to perform action 'Microsoft.Databricks/accessConnectors/write' over scope '${path}' or the scope is invalid.`,
      ),
  );
  early(
    'second',
    (group) =>
      azure.requests.some(
        ({ path, method, status }) =>
          method === 'GET' && status === 200 && path.startsWith(group) && path.endsWith('/first'),
      ),
    ({ path }) =>
      failure(
        409,
        'AnotherOperationInProgress',
        `Another operation on ${path.replace(/second$/, 'first')} is in progress.`,
      ),
  );
}

test('fixes what only a run shows, so that plain terraform then builds a new environment in one go', async ({
  bed,
}) => {
  const { azure } = bed;
  const fresh = addEnvironment(bed, 'fresh');
  azure.unregister('Microsoft.Network');
  azure.unregister('Microsoft.Network', `/subscriptions/${fresh.env.ARM_SUBSCRIPTION_ID}`);
  azure.addResource(connectorId(bed, 'exists'));
  refuseEarlyWrites(bed);
  bed.configure(STACK);
  await commit(bed);
  const report = bed.path('../report.json');
  const stopped = exited(await bed.tf([...APPLY, '-var=patience=3s', '--heal=dry-run', `--heal-report=${report}`]), 1);
  expect(stopped.stderr).toMatch(/Prevention +main.tf:\d+: [^]*Not proved yet[^]*heal fix .*--from [^]*\+ +depends_on/);

  const foreign = exited(await bed.tf(['heal', 'fix', '--from', report], fresh), 1);
  expect(foreign.stderr).toContain('was in the workspace default, and this is fresh');

  const { stdout, stderr } = await writeFix(bed, ['--from', report]);
  const added = stdout.match(/^\+(?!\+).+/gm).map((line) => line.slice(1).trim().replace(/ +/g, ' '));
  expect(added).toEqual(
    expect.arrayContaining([
      'principal_type = "ServicePrincipal"',
      'depends_on = [azurerm_role_assignment.caller]',
      'depends_on = [azurerm_databricks_access_connector.first]',
      'resource_providers_to_register = ["Microsoft.Network"]',
    ]),
  );
  expect(stderr.match(/(?<=^ +)(?:Proved|Harmless)/gm).sort()).toEqual(Array(4).fill('Harmless'));

  const [, once] = /Run once +(.*--heal-allow=already-exists:.*\.exists)$/m.exec(stderr);
  const pasted = bed.spawn('sh', ['-c', `${once} -auto-approve -no-color`], { cwd: bed.root }).finished;
  const [here, there] = await Promise.all([pasted, bed.arrange(APPLY, fresh)]);
  exited(here, 0);
  expect([here.stdout, there.stdout]).toEqual([
    expect.stringContaining('1 imported'),
    expect.stringContaining('Resources: 8 added'),
  ]);
  await requireCleanPlan(bed);
  const again = exited(await bed.tf(['heal', 'fix', '--from', bed.journal()[0].id, '--write']), 0);
  expect([again.stdout, again.stderr]).toEqual(['', expect.stringContaining('Nothing to fix')]);
});
