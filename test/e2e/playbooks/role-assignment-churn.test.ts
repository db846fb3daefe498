import { expect } from 'vitest';
import { APPLY, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { adopt, churningAssignment, connectorId } from '../../support/stacks.js';

const PREFLIGHT = [...APPLY, '--heal-preflight'];
const UPSTREAM = 'azurerm_databricks_access_connector.up';
const CHANGE = '-var=tag=new';
const deletes = (bed) => bed.azure.writes().filter((write) => write.startsWith('DELETE'));

async function arrangeInRoot(bed) {
  const stack = churningAssignment(bed);
  bed.configure(stack.text);
  await adopt(bed, stack.ids(''));
  return stack;
}

test('names the chain, and keeps the assignment through a one-off change in a saved plan', async ({ bed }) => {
  await arrangeInRoot(bed);
  await bed.arrange(['plan', '-out=p', CHANGE]);
  const { stdout } = exited(await bed.tf(['heal', 'check', 'p']), 2);
  expect(stdout).toContain(
    `data.azurerm_user_assigned_identity.blue is read late, because ${UPSTREAM} has a pending change in tags.`,
  );
  const { stderr } = exited(await bed.tf(['apply', '--heal-preflight', 'p']), 0);
  expect(stderr).toMatch(/Kept, with no gap in access:\s+azurerm_role_assignment.reader/);
  expect(deletes(bed)).toEqual([]);
  expect(bed.azure.resource(connectorId(bed, 'up')).tags).toEqual({ tag: 'new' });
  await requireCleanPlan(bed, [CHANGE]);
});

test.for(['', 'module.m.'])('keeps it through a diff that never goes away, at "%s"', async (prefix, { bed }) => {
  const stack = churningAssignment(bed);
  bed.configure(
    prefix ? 'variable "tag" { default = "old" }\nmodule "m" {\n source = "./m"\n tag = var.tag\n}\n' : stack.text,
  );
  bed.write({ 'm/main.tf': stack.text });
  await bed.arrange(['get']);
  await adopt(bed, stack.ids(prefix));
  bed.azure.policyTags.set(connectorId(bed, 'up').toLowerCase(), { owner: 'policy' });
  exited(await bed.tf([...PREFLIGHT, CHANGE]), 0);
  expect(bed.azure.writes()).toEqual([`PUT ${connectorId(bed, 'up')}`]);
  expect(bed.azure.resource(connectorId(bed, 'up')).tags.tag).toBe('new');
  expect(bed.files()).not.toContainEqual(expect.stringContaining('tf-heal-'));
});

test('replaces it when a local switches to another data source', async ({ bed }) => {
  const { existing, green } = await arrangeInRoot(bed);
  bed.azure.policyTags.set(connectorId(bed, 'up').toLowerCase(), { owner: 'policy' });
  exited(await bed.tf([...PREFLIGHT, CHANGE, '-var=green=true']), 0);
  expect(deletes(bed)).toEqual([`DELETE ${existing.id}`]);
  expect(bed.azure.assignments).toMatchObject([{ principalId: green }]);
});

test('without preflight, adds a note after the apply', async ({ bed }) => {
  await arrangeInRoot(bed);
  const { stderr } = exited(await bed.tf([...APPLY, CHANGE]), 0);
  expect(stderr).toMatch(/role-assignment-churn[^]*azurerm_role_assignment.reader[^]*--heal-preflight/);
  expect(bed.azure.requests.filter(({ by }) => by === 'tf')).toEqual([]);
});
