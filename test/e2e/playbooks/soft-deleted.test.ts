import { expect } from 'vitest';
import { APPLY, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { arrangeScenario } from '../../support/scenarios.js';

const ALLOW = [...APPLY, '--heal-allow=soft-deleted'];

test("refuses a vault that was another resource group's", async ({ bed }) => {
  await arrangeScenario(bed, 'soft-deleted', `${bed.azure.subscription}/resourceGroups/rg-other`);
  expect(exited(await bed.tf(ALLOW), 1).stderr).toContain('not the one that the configuration describes');
  expect([bed.azure.writes(), bed.state()]).toEqual([[], {}]);
});

test('recovers and imports an OpenAI account, and only when allowed', async ({ bed }) => {
  const id = `${bed.azure.group}/providers/Microsoft.CognitiveServices/accounts/ai`;
  const properties = { customSubDomainName: 'ai-app', publicNetworkAccess: 'Enabled', endpoint: 'https://old' };
  bed.azure.softDeleted.push({ id, location: 'westeurope', kind: 'OpenAI', sku: { name: 'S0' }, properties });
  bed.configure(
    'resource "azurerm_cognitive_account" "ai" {\n name = "ai"\n resource_group_name = "rg-app"\n location = "westeurope"\n kind = "OpenAI"\n sku_name = "S0"\n custom_subdomain_name = "ai-app"\n}\n',
  );
  expect(exited(await bed.tf([...APPLY, '--heal=auto']), 1).stderr).toContain('--heal-allow=soft-deleted');
  expect(bed.azure.writes('tf')).toEqual([]);
  exited(await bed.tf(ALLOW), 0);
  expect([bed.azure.writes('tf'), bed.azure.softDeleted]).toEqual([[`PUT ${id}`], []]);
  expect(bed.state()['azurerm_cognitive_account.ai']).toMatchObject({ id, endpoint: 'https://old' });
  await requireCleanPlan(bed);
});
