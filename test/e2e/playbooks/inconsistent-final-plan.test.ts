import { expect } from 'vitest';
import { APPLY, exited, test } from '../../support/e2e.js';
import { rewriteDuringApply } from '../../support/faults.js';

test.for(['terraform-1.5', 'tofu'])('plans again, and does nothing twice, on %s', async (binary, { startBed }) => {
  const bed = await startBed({ binary });
  rewriteDuringApply(bed);
  expect(exited(await bed.tf(APPLY), 0).stderr).toContain('inconsistent final plan');
  expect(bed.journal()).toMatchObject([
    { outcome: 'healed', findings: [{ playbook: 'inconsistent-final-plan', address: 'terraform_data.reader' }] },
  ]);
  expect(bed.read('ran')).toBe('x\n');
  exited(await bed.terraform(['plan', '-detailed-exitcode']), 0);
});

test('does not apply a value that the reviewed plan did not have', async ({ startBed }) => {
  const bed = await startBed({ binary: 'terraform-1.5' });
  rewriteDuringApply(bed);
  await bed.arrange(['plan', '-out=p']);
  const { stderr } = exited(await bed.tf(['apply', '-no-color', 'p']), 1);
  expect(stderr).toContain('terraform_data.reader would get another input');
  expect(bed.journal()).toMatchObject([{ outcome: 'needs-approval', stop: { code: 'beyond-approval' } }]);
  expect((await bed.terraform(['state', 'list'])).stdout).toBe('terraform_data.writer\n');
});
