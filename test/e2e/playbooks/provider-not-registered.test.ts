import { expect } from 'vitest';
import { AUTO, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { connector } from '../../support/stacks.js';

test('registers the namespace once for all that need it', async ({ bed }) => {
  bed.azure.unregister('Microsoft.Databricks');
  bed.configure(connector('one') + connector('two'));
  exited(await bed.tf(AUTO), 0);
  expect(bed.azure.writes('tf')).toEqual([`POST ${bed.azure.subscription}/providers/Microsoft.Databricks/register`]);
  await requireCleanPlan(bed);
  expect(exited(await bed.tf(['heal', 'undo', '--yes']), 0).stderr).toMatch(/Cannot +Register Microsoft.Databricks/);
});

test('leaves alone a registration that the configuration manages', async ({ bed }) => {
  bed.azure.unregister('Microsoft.Databricks');
  bed.configure(
    `${connector('app')}resource "azurerm_resource_provider_registration" "bricks" {\n name = "Microsoft.Databricks"\n depends_on = [azurerm_databricks_access_connector.app]\n}\n`,
  );
  expect(exited(await bed.tf(AUTO), 1).stderr).toContain(
    'manages this registration as azurerm_resource_provider_registration.bricks',
  );
  expect(bed.azure.writes('tf')).toEqual([]);
});
