import { expect } from 'vitest';
import { APPLY, AUTO, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { adopt, assignment, eligibility } from '../../support/stacks.js';

const ALLOW = [...APPLY, '--heal-allow=pim-exists'];

test('imports a fresh assignment on an allow, and not on auto', async ({ bed }) => {
  const { principalId } = bed.azure.addSchedule();
  bed.configure(eligibility(bed, 'ops', `"${principalId}"`));
  expect(exited(await bed.tf(AUTO), 1).stderr).toContain('--heal=auto imports only what was created by this run');
  expect(bed.state()).toEqual({});
  exited(await bed.tf(ALLOW), 0);
  expect(bed.azure.writes()).toEqual([]);
  await requireCleanPlan(bed);
});

test("removes and re-creates one whose request has aged out, and nobody else's", async ({ bed }) => {
  const { principalId } = bed.azure.addSchedule({ requestAgedOut: true });
  const others = [
    bed.azure.addSchedule(),
    bed.azure.addSchedule({ principalId, role: 'Owner' }),
    bed.azure.addSchedule({ principalId, scope: bed.azure.subscription }),
  ];
  bed.configure(eligibility(bed, 'ops', `"${principalId}"`, 'justification = "on call"'));
  expect(exited(await bed.tf(ALLOW), 0).stderr).toContain('policy may refuse');
  const requests = bed.azure.requests
    .filter(({ method }) => method === 'PUT')
    .map(({ by, body }) => [by, body.properties.requestType, body.properties.principalId]);
  expect(requests).toEqual([
    ['tf', 'AdminRemove', principalId],
    ['provider', 'AdminAssign', principalId],
  ]);
  expect(bed.azure.schedules).toEqual(expect.arrayContaining(others));
  await requireCleanPlan(bed);
});

test("refuses a person's live activation", async ({ bed }) => {
  const { principalId } = bed.azure.addSchedule({ family: 'Assignment', assignmentType: 'Activated' });
  bed.configure(eligibility(bed, 'ops', `"${principalId}"`).replace('eligible', 'active'));
  expect(exited(await bed.tf(ALLOW), 1).stderr).toContain('activated in PIM');
  expect([bed.azure.writes(), bed.state()]).toEqual([[], {}]);
});

const onCall = (bed, principalId) =>
  eligibility(bed, 'ops', `"${principalId}"`, 'justification = "on call"').replace('eligible', 'active');

test('leaves a plain role assignment alone, outside state and in it', async ({ bed }) => {
  const plain = bed.azure.addAssignment();
  bed.configure(onCall(bed, plain.principalId));
  expect(exited(await bed.tf(ALLOW), 1).stderr).toContain('No PIM request made this schedule');

  bed.configure(assignment(bed, 'plain', `"${plain.principalId}"`));
  await adopt(bed, { 'azurerm_role_assignment.plain': plain.id });
  bed.write({ 'pim.tf': onCall(bed, plain.principalId) });
  expect(exited(await bed.tf(ALLOW), 1).stderr).toContain('state has as azurerm_role_assignment.plain');
  expect([bed.azure.writes(), bed.azure.assignments]).toEqual([[], [plain]]);
});

test('removes an active schedule that it cannot import only if that has an end', async ({ bed }) => {
  const schedule = bed.azure.addSchedule({ family: 'Assignment', requestAgedOut: true });
  bed.configure(onCall(bed, schedule.principalId));
  expect(exited(await bed.tf(ALLOW), 1).stderr).toContain('would destroy and re-create it');
  expect(bed.azure.writes()).toEqual([]);

  schedule.endDateTime = '2031-01-01T00:00:00Z';
  exited(await bed.tf(ALLOW), 0);
  expect(bed.azure.schedules).toMatchObject([{ justification: 'on call' }]);
});
