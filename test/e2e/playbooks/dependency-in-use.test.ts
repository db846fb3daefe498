import { expect } from 'vitest';
import { exited, test } from '../../support/e2e.js';
import { changeAfter, holdSecurityGroup } from '../../support/faults.js';

const DESTROY = ['destroy', '-auto-approve', '--heal=auto'];

test('waits for a holder that is being deleted', async ({ bed }) => {
  const holder = await holdSecurityGroup(bed, 'Deleting');
  // The first read is the playbook's check, and the second is the first poll of its wait.
  changeAfter(bed, 2, { by: 'tf', path: /nic$/ }, () => bed.azure.resources.delete(holder.id.toLowerCase()));
  exited(await bed.tf(DESTROY), 0);
  expect([bed.state(), bed.azure.writes('tf')]).toEqual([{}, []]);
});

test('stops at once when the holder is alive', async ({ bed }) => {
  const holder = await holdSecurityGroup(bed, 'Succeeded');
  expect(exited(await bed.tf(DESTROY), 1).stderr).toContain(`${holder.id} still uses it`);
  expect(bed.azure.writes()).toHaveLength(1);
});
