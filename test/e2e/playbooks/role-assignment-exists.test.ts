import { expect } from 'vitest';
import { failure } from '../../azure-simulator/index.js';
import { APPLY, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { injectFault } from '../../support/faults.js';
import { adopt, assignment, eligibility } from '../../support/stacks.js';

const ALLOW = [...APPLY, '--heal-allow=role-assignment-exists'];

test.for([
  ['with its id in the message', true, ''],
  ['without its id', false, ''],
  ['with skip_service_principal_aad_check', false, 'skip_service_principal_aad_check = true'],
])('imports the assignment %s', async ([, conflictNamesId, body], { bed }) => {
  bed.azure.conflictNamesId = conflictNamesId;
  const { principalId } = bed.azure.addAssignment({ scope: bed.azure.subscription });
  bed.azure.addAssignment({ principalId, role: 'Owner' });
  const { id } = bed.azure.addAssignment({ principalId });
  bed.configure(assignment(bed, 'reader', `"${principalId}"`, body));
  exited(await bed.tf(ALLOW), 0);
  expect(bed.state()['azurerm_role_assignment.reader'].id.toLowerCase()).toBe(id.toLowerCase());
  expect(bed.azure.writes()).toHaveLength(1);
  await requireCleanPlan(bed);

  exited(await bed.tf(['heal', 'undo', '--yes']), 0);
  expect([bed.state(), bed.azure.assignments.length]).toEqual([{}, 3]);
});

test('imports into a module whose key holds spaces, quotes and unicode', async ({ bed }) => {
  const { principalId } = bed.azure.addAssignment();
  bed.configure('module "m" {\n source = "./m"\n for_each = toset(["a \\"b\\", ü $${x}"])\n}\n');
  bed.write({ 'm/main.tf': assignment(bed, 'reader', `"${principalId}"`) });
  await bed.arrange(['get']);
  exited(await bed.tf(ALLOW), 0);
  await requireCleanPlan(bed);
});

test('refuses one that is in state under another address', async ({ bed }) => {
  const { id, principalId } = bed.azure.addAssignment();
  bed.configure(assignment(bed, 'first', `"${principalId}"`));
  await adopt(bed, { 'azurerm_role_assignment.first': id });
  bed.write({ 'second.tf': assignment(bed, 'second', `"${principalId}"`) });
  expect(exited(await bed.tf(ALLOW), 1).stderr).toContain(
    'State already has this assignment as azurerm_role_assignment.first',
  );
  expect(Object.keys(bed.state())).toEqual(['azurerm_role_assignment.first']);
});

test("never imports a person's activation, seen or unseen, nor a time-bound assignment", async ({ bed }) => {
  const schedule = bed.azure.addSchedule({
    family: 'Assignment',
    assignmentType: 'Activated',
    endDateTime: '2031-01-01T00:00:00Z',
  });
  bed.configure(assignment(bed, 'reader', `"${schedule.principalId}"`));
  expect(exited(await bed.tf(ALLOW), 1).stderr).toContain('activated in PIM');

  const lift = bed.azure.intercept({ by: 'tf', path: /Schedules$/ }, () => failure(403, 'AuthorizationFailed', 'No.'));
  expect(exited(await bed.tf(ALLOW), 1).stderr).toContain("may be a person's PIM activation");
  lift();

  schedule.assignmentType = 'Assigned';
  expect(exited(await bed.tf(ALLOW), 1).stderr).toContain('time-bound PIM assignment');
  expect(bed.state()).toEqual({});
});

test('refuses one that state has as an active PIM assignment', async ({ bed }) => {
  const principal = `"${bed.azure.addPrincipal({ type: 'user' }).id}"`;
  bed.configure(eligibility(bed, 'ops', principal).replace('eligible', 'active'));
  await bed.arrange(['apply', '-auto-approve']);
  bed.write({ 'plain.tf': assignment(bed, 'reader', principal) });
  expect(exited(await bed.tf(ALLOW), 1).stderr).toContain('as azurerm_pim_active_role_assignment.ops');
  expect(Object.keys(bed.state())).toEqual(['azurerm_pim_active_role_assignment.ops']);
});

test("imports a user's assignment in a tenant with no PIM licence", async ({ bed }) => {
  const { id, principalId } = bed.azure.addAssignment({ principalId: bed.azure.addPrincipal({ type: 'user' }).id });
  injectFault(bed, { path: /Schedule(?:Instance)?s$/ }, () => failure(400, 'AadPremiumLicenseRequired', 'No licence.'));
  bed.configure(assignment(bed, 'reader', `"${principalId}"`));
  exited(await bed.tf(ALLOW), 0);
  expect(bed.state()['azurerm_role_assignment.reader'].id.toLowerCase()).toBe(id.toLowerCase());
});
