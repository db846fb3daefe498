// One heal for each of the five failures that tf was first written for. test/e2e/playbooks has their other cases.
import { expect } from 'vitest';
import { APPLY, AUTO, exited, requireCleanPlan, test } from '../support/e2e.js';
import { changeAfter } from '../support/faults.js';
import { expectDuplicateDeleted } from '../support/shared-cases.js';
import {
  adoptChurningAssignment,
  assignment,
  connector,
  connectorId,
  eligibility,
  expireEligibilities,
  granted,
  logRuns,
  PRINCIPAL,
  SYSTEM_IDENTITY,
  teamMember,
  withoutIdentity,
} from '../support/stacks.js';

test('principal-not-replicated: waits for a principal that ARM sees late', async ({ bed }) => {
  bed.azure.graphReadable = true;
  const principal = bed.azure.addPrincipal({ armSeesAt: Infinity, graphSeesAt: Infinity });
  // Long enough for the pause that the provider makes after it has created an assignment.
  bed.configure(assignment(bed, 'reader', `"${principal.id}"`, 'timeouts {\n create = "26s"\n }'));
  // The first look-up is the playbook's check, and the second is the first poll of its wait.
  changeAfter(bed, 2, { by: 'tf', path: /^\/v1\.0\/directoryObjects\// }, () => {
    principal.armSeesAt = principal.graphSeesAt = 0;
  });
  exited(await bed.tf(APPLY), 0);
  expect(bed.azure.assignments).toMatchObject([{ principalId: principal.id }]);
  expect(bed.azure.writes('tf')).toEqual([]);
  await requireCleanPlan(bed);
});

test('managed-app-role-exists: deletes the duplicate alone: an identity in the managed group, a grant on the application', ({
  bed,
}) => expectDuplicateDeleted(bed));

test('pim-orphaned: removes exactly the expired instances from state, and they are created again', async ({ bed }) => {
  const gone = await expireEligibilities(bed);
  const runs = logRuns(bed);
  const { stderr } = exited(await bed.tf(AUTO), 0);
  expect(bed.journal()[0].changes.map(({ action }) => action.address)).toEqual([teamMember('p0'), teamMember('p1')]);
  expect(granted(bed).sort()).toEqual(gone.sort());
  expect(bed.azure.writes('tf')).toEqual([]);
  expect(runs().filter((name) => name === 'state rm')).toHaveLength(1);
  expect(stderr).toContain('access will be granted again');
  await requireCleanPlan(bed);
});

test('identity-not-yet-known: applies the owner first, beside follow-on errors from a template and a function', async ({
  bed,
}) => {
  await withoutIdentity(bed);
  const followers = `resource "terraform_data" "text" {\n input = "id \${${PRINCIPAL}}"\n}\nresource "terraform_data" "upper" {\n input = upper(${PRINCIPAL})\n}\n`;
  bed.configure(connector('app', SYSTEM_IDENTITY) + eligibility(bed, 'use', PRINCIPAL) + followers);
  exited(await bed.tf(APPLY), 0);
  const { principalId } = bed.azure.resource(connectorId(bed, 'app')).identity;
  expect(bed.azure.schedules).toMatchObject([{ principalId }]);
  expect(bed.state()['terraform_data.text'].output.value).toBe(`id ${principalId}`);
  await requireCleanPlan(bed);
});

test('role-assignment-churn: names the chain, and keeps the assignment through a one-off change in a saved plan', async ({
  bed,
}) => {
  await adoptChurningAssignment(bed);
  await bed.arrange(['plan', '-out=p', '-var=tag=new']);
  const { stdout } = exited(await bed.tf(['heal', 'check', 'p']), 2);
  expect(stdout).toContain(
    `data.azurerm_user_assigned_identity.blue is read late, because azurerm_databricks_access_connector.up has a pending change in tags.`,
  );
  const { stderr } = exited(await bed.tf(['apply', '--heal-preflight', 'p']), 0);
  expect(stderr).toMatch(/Kept, with no gap in access:\s+azurerm_role_assignment.reader/);
  expect(bed.azure.writes().filter((write) => write.startsWith('DELETE'))).toEqual([]);
  expect(bed.azure.resource(connectorId(bed, 'up')).tags).toEqual({ tag: 'new' });
  await requireCleanPlan(bed, ['-var=tag=new']);
});
