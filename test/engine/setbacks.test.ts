import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import stateLocked from '../../playbooks/state-locked.js';
import { failing, runHeal } from '../support/engine.js';
import { LOCKED } from '../support/fake-terraform.js';
import { toDiagnostic } from '../../src/errors/diagnostic.js';

test('a plan that went stale during the wait for a lock is named as such', async () => {
  const { record } = await runHeal({
    ...{ ...failing(), command: 'apply plan.tfplan', playbooks: [stateLocked] },
    before({ terraform }) {
      const errors = [toDiagnostic({ summary: LOCKED })];
      const real = terraform.runCommand.bind(terraform);
      terraform.runCommand = async () => {
        terraform.runCommand = real;
        terraform.serial++;
        return { ...(await real()), errors, isLockFailure: true };
      };
    },
  });
  expect(record.stop).toMatchObject({
    code: 'plan-unusable',
    reason: expect.stringContaining('went stale while tf waited'),
  });
});

const FULL = `write ${tmpdir()}/plan: no space left on device`;

test.for([
  ['tf', ({ terraform }) => (terraform.plan = () => Promise.reject(new Error(FULL))), {}],
  ['terraform', () => {}, { planFails: [undefined, FULL] }],
])('a full temporary folder is named when %s meets it', async ([, duringWait, more]) => {
  const { record } = await runHeal({ ...failing('busy'), duringWait, ...more });
  expect(record.stop.reason).toContain(`The temporary folder ${tmpdir()} is full`);
});
