import { expect } from 'vitest';
import { failure } from '../../azure-simulator/index.js';
import { APPLY, AUTO, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { BUSY, failAndLeave, refuseWrites } from '../../support/faults.js';
import { APPLICATION, applicationId, connector, connectorId, hurry } from '../../support/stacks.js';

const ALLOW = [...APPLY, '--heal-allow=already-exists'];
const group = (location) =>
  `resource "azurerm_resource_group" "app" {\n name = "rg-app"\n location = "${location}"\n}\n`;

test('imports a resource group, and leaves no file behind', async ({ bed }) => {
  bed.configure(group('westeurope'));
  exited(await bed.tf(ALLOW), 0);
  expect(bed.azure.writes()).toEqual([]);
  expect(bed.files()).not.toContainEqual(expect.stringContaining('tf-heal-'));
  await requireCleanPlan(bed);
});

test('refuses a group in another region, which an import would destroy', async ({ bed }) => {
  bed.configure(group('northeurope'));
  expect(exited(await bed.tf(ALLOW), 1).stderr).toContain(
    'would destroy and re-create it, because its location differs',
  );
  expect([bed.azure.writes(), bed.state()]).toEqual([[], {}]);
});

test('refuses to import one group under two addresses', async ({ bed }) => {
  bed.configure(group('westeurope') + group('westeurope').replace('"app"', '"twin"'));
  expect(exited(await bed.tf(ALLOW), 1).stderr).toContain('are the same object');
  expect(bed.state()).toEqual({});
});

const APP = /accessConnectors\/app$/;

/** The create fails and leaves the resource. Azure changes it with `later` before the provider looks again. */
function failCreate(bed, later = () => {}) {
  bed.configure(connector('app'));
  hurry(bed, 'transient-network');
  failAndLeave(bed, APP, 'InternalServerError', 'The backend gave up.');
  bed.azure.intercept({ method: 'GET', by: 'provider', path: APP }, () => {
    const resource = bed.azure.resource(connectorId(bed, 'app'));
    if (resource) later(resource);
  });
}

const succeed = ({ properties }) => (properties.provisioningState = 'Succeeded');

test("refuses what this run's failed create left Failed, with Azure's reason", async ({ bed }) => {
  failCreate(bed);
  const { stderr } = exited(await bed.tf(ALLOW), 1);
  expect(stderr).toContain('Azure has it as Failed');
  expect(stderr).toContain("Azure's reason: InternalServerError: The backend gave up.");
  expect(stderr).toContain('An earlier attempt of this run created it');
  expect(bed.state()).toEqual({});
});

test('refuses a Failed resource that was there before', async ({ bed }) => {
  const properties = { provisioningState: 'Failed', error: { code: 'NoCapacity', message: 'No room.' } };
  bed.azure.addResource(connectorId(bed, 'app'), { properties });
  bed.configure(connector('app'));
  expect(exited(await bed.tf(ALLOW), 1).stderr).toContain("Azure's reason: NoCapacity: No room.");
  expect([bed.azure.writes(), bed.state()]).toEqual([[], {}]);
});

test('refuses a resource whose state it cannot read, and gives the import', async ({ bed }) => {
  bed.azure.addResource(connectorId(bed, 'app'));
  bed.azure.intercept({ by: 'tf', path: APP }, () => failure(403, 'AuthorizationFailed', 'No.'));
  bed.configure(connector('app'));
  expect(exited(await bed.tf(ALLOW), 1).stderr).toMatch(/Azure could not be asked[^]* import /);
  expect(bed.state()).toEqual({});
});

test.for([
  ['Succeeded', 0, 1],
  ['Failed', 1, 0],
])('waits for a create that ends as %s, and judges it then', async ([end, code, imported], { bed }) => {
  const { properties } = bed.azure.addResource(connectorId(bed, 'app'), {
    properties: { provisioningState: 'Creating' },
  });
  let reads = 0;
  bed.azure.intercept({ by: 'tf', path: APP }, () => void (++reads === 3 && (properties.provisioningState = end)));
  bed.configure(connector('app'));
  expect(exited(await bed.tf(ALLOW), code).stderr).toContain('the existing resource to settle');
  expect(Object.keys(bed.state())).toHaveLength(imported);
});

test('imports under auto what its first attempt made, once that is healthy', async ({ bed }) => {
  failCreate(bed, succeed);
  expect(exited(await bed.tf(AUTO), 0).stderr).not.toMatch(/did not (?:make|create)|another state or team/);
  await requireCleanPlan(bed);
});

test('does not take for its own what Azure made before the run', async ({ bed }) => {
  failCreate(bed, (resource) => {
    succeed(resource);
    resource.systemData.createdAt = '2025-01-01T00:00:00Z';
  });
  expect(exited(await bed.tf(AUTO), 1).stderr).toContain('--heal-allow=already-exists');
  expect(bed.state()).toEqual({});
});

test('does not take for its own what somebody made while its write was refused', async ({ bed }) => {
  bed.configure(connector('app'));
  hurry(bed, 'operation-in-progress');
  bed.azure.intercept({ method: 'PUT', path: APP, times: 1 }, () => {
    bed.azure.addResource(connectorId(bed, 'app'), { systemData: { createdAt: new Date().toISOString() } });
  });
  refuseWrites(bed, APP, BUSY);
  expect(exited(await bed.tf(AUTO), 1).stderr).toContain('--heal-allow=already-exists');
  expect(bed.state()).toEqual({});
});

test('deploys again under auto a managed application that its first attempt left Failed', async ({ bed }) => {
  bed.configure(APPLICATION);
  hurry(bed, 'transient-network');
  bed.azure.offer.grants = false;
  failAndLeave(bed, /applications\/nva$/, 'InternalServerError', 'The backend gave up.');
  exited(await bed.tf(AUTO), 0);
  expect(bed.azure.resource(applicationId(bed)).properties.provisioningState).toBe('Succeeded');
});
