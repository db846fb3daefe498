import { expect } from 'vitest';
import { AUTO, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { APPLICATION, applicationId, assignment, hurry } from '../../support/stacks.js';

const HURRIED = 'timeouts {\n create = "2s"\n }';

test('waits for a principal inside a deployment, with no access to Graph', async ({ bed }) => {
  const principal = bed.azure.directory.find(({ id }) => id === bed.azure.offer.principalId);
  principal.armSeesAt = Infinity;
  bed.azure.graphReadable = false;
  bed.azure.intercept({ by: 'tf' }, () => void (principal.armSeesAt = 0));
  bed.configure(APPLICATION);
  hurry(bed, 'principal-not-replicated');
  exited(await bed.tf(AUTO), 0);
  expect(bed.azure.writes()).toEqual([`PUT ${applicationId(bed)}`, `PUT ${applicationId(bed)}`]);
  expect(bed.azure.assignments).toMatchObject([{ principalId: principal.id }]);
  await requireCleanPlan(bed);
});

test('stops at once on a client id, by Graph or by state, and on a deleted principal', async ({ bed }) => {
  bed.azure.graphReadable = true;
  const [known, deleted] = [bed.azure.addPrincipal(), bed.azure.addPrincipal({ deleted: true })];
  bed.configure(
    `resource "azurerm_user_assigned_identity" "app" {\n name = "app"\n resource_group_name = "rg-app"\n location = "westeurope"\n}\n` +
      assignment(bed, 'by_graph', `"${known.appId}"`, HURRIED) +
      assignment(bed, 'by_state', 'azurerm_user_assigned_identity.app.client_id', HURRIED) +
      assignment(bed, 'deleted', `"${deleted.id}"`, HURRIED),
  );
  const { stderr } = exited(await bed.tf(AUTO), 1);
  expect(stderr).toContain(`Use the object id ${known.id} instead`);
  expect(stderr).toContain(
    `Use the object id ${bed.state()['azurerm_user_assigned_identity.app'].principal_id} instead`,
  );
  expect(stderr).toContain(`${deleted.id} has been deleted`);
  expect(stderr).not.toContain('Attempt 2');
});
