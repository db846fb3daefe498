import { expect } from 'vitest';
import { APPLY, exited, test } from '../../support/e2e.js';
import { rewriteDuringApply } from '../../support/faults.js';
import { hook } from '../../support/stacks.js';

test.for(['terraform-1.5', 'tofu'])('plans again, and does nothing twice, on %s', async (binary, { startBed }) => {
  const bed = await startBed({ binary });
  rewriteDuringApply(bed);
  // By the time of tf's plan, the file is as it was approved.
  const env = hook(bed, 'case " $* " in *" plan "*) printf old > value;; esac');
  expect(exited(await bed.tf(APPLY, { env }), 0).stderr).toContain('inconsistent final plan');
  expect(bed.journal()).toMatchObject([
    { outcome: 'healed', findings: [{ playbook: 'inconsistent-final-plan', address: 'terraform_data.reader' }] },
  ]);
  expect(bed.read('ran')).toBe('x\n');
  exited(await bed.terraform(['plan', '-detailed-exitcode']), 0);
});

test.for([[['apply', '-no-color', 'p']], [APPLY]])(
  'does not apply a value that the plan did not have, under %j',
  async ([args], { startBed }) => {
    const bed = await startBed({ binary: 'terraform-1.5' });
    rewriteDuringApply(bed);
    await bed.arrange(['plan', '-out=p']);
    const { stderr } = exited(await bed.tf(args), 1);
    expect(stderr).toContain('terraform_data.reader would get a different input');
    expect(bed.journal()).toMatchObject([{ outcome: 'needs-approval', stop: { code: 'beyond-approval' } }]);
    expect((await bed.terraform(['state', 'list'])).stdout).toBe('terraform_data.writer\n');
  },
);
