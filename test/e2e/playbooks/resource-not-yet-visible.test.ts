import { expect } from 'vitest';
import { APPLY, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { changeAfter, refuseWrites } from '../../support/faults.js';
import { connector, connectorId, hurry } from '../../support/stacks.js';

const missing = (name) => [
  404,
  'ResourceNotFound',
  `The Resource 'Microsoft.Databricks/accessConnectors/${name}' under resource group 'rg-app' was not found.`,
];

test('polls for a resource that this run made', async ({ bed }) => {
  bed.configure(connector('first') + connector('second', 'depends_on = [azurerm_databricks_access_connector.first]'));
  hurry(bed, 'resource-not-yet-visible');
  const id = connectorId(bed, 'first').toLowerCase();
  bed.azure.intercept({ method: 'PUT', path: /second$/, times: 1 }, () => void bed.azure.hidden.add(id));
  changeAfter(bed, 2, { by: 'tf', path: /first$/ }, () => bed.azure.hidden.delete(id));
  refuseWrites(bed, /second$/, missing('first'));
  expect(exited(await bed.tf(APPLY), 0).stderr).toContain('This run created it');
  expect(bed.azure.writes()).toHaveLength(3);
  await requireCleanPlan(bed);
});

test('stops at once on a resource group that does not exist', async ({ bed }) => {
  bed.configure(connector('app').replace('rg-app', 'rg-typo'));
  expect(exited(await bed.tf(APPLY), 1).stderr).toContain('Nothing shows that it is new');
  expect(bed.azure.writes()).toHaveLength(1);
});
