import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { useAzureBackend } from '../support/azurite.js';
import { exited, test } from '../support/e2e.js';
import { assignment } from '../support/stacks.js';

test("heals another agent's saved plan by an edit of state, and undoes that edit", async ({ bed }) => {
  const { principalId } = bed.azure.addAssignment();
  bed.configure(assignment(bed, 'reader', `"${principalId}"`, 'skip_service_principal_aad_check = true'));
  const backend = await useAzureBackend(bed, { entra: true });
  const before = await backend.bytes();
  exited(await bed.tf(['plan', '-out=tfplan']), 0);
  expect(await backend.bytes()).toEqual(before);

  const agent = await backend.checkout();
  cpSync(bed.path('tfplan'), join(agent.cwd, 'tfplan'));
  exited(await bed.tf(['apply', '--heal-allow=role-assignment-exists', 'tfplan'], agent), 0);
  const { lineage, resources } = await backend.state();
  expect(lineage).toBe(JSON.parse(before).lineage);
  expect(resources).toMatchObject([{ instances: [{ attributes: { skip_service_principal_aad_check: true } }] }]);

  exited(await bed.tf(['heal', 'undo', '--yes'], agent), 0);
  expect([await backend.addresses(), await backend.lock(), backend.proxy.refused]).toEqual([[], undefined, []]);
  expect(bed.azure.assignments).toHaveLength(1);
});
