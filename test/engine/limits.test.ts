import { expect, test } from 'vitest';
import { requireWithinLimit } from '../../src/terraform/limits.js';
import { A, failing, orphaned, runHeal } from '../support/engine.js';

const TOO_LARGE = 'State is 200 MB, and tf reads up to 150 MB.';
const refuseState = async () => requireWithinLimit('state', 200 * 2 ** 20);
const hugeState = ({ terraform }) => (terraform.pullState = refuseState);

test.for([
  ['a wait', failing('busy')],
  ['an edit of state', orphaned()],
  ['an edit under plan', { ...orphaned(), command: 'plan', settings: { allow: ['orphaned'] } }],
  ['preflight', { ...failing(), settings: { preflight: true } }],
])('a state beyond the limit stops %s before any change', async ([, options]) => {
  const { record, applies } = await runHeal({ ...options, before: hugeState });
  expect([record.stop, record.changes, applies]).toMatchObject([{ code: 'too-large', reason: TOO_LARGE }, [], []]);
});

test('a success stays one, and tf says what it did not check', async () => {
  const { record, said } = await runHeal({ config: { [A]: {} }, before: hugeState });
  expect([record.exitCode, said]).toEqual([0, `${TOO_LARGE} So tf did not ask Azure whether the resources work.`]);
});

test('so does a heal, after whose apply state is beyond the limit', async () => {
  const onEvent = ({ text }, world) => text?.startsWith('Attempt 2') && hugeState(world);
  const { end, said } = await runHeal({ ...failing('busy'), onEvent });
  expect([end, said]).toEqual(['healed', expect.stringContaining(TOO_LARGE)]);
});

test('a plan for review that tf cannot read stays as terraform made it', async () => {
  const before = ({ terraform }) => {
    terraform.findOwnPlan = (result) => ({ result, open: async () => requireWithinLimit('planFile', 2 ** 30) });
  };
  const options = { command: 'plan -out=p', settings: { mode: 'reviewed' }, before };
  const { record, terraform, said } = await runHeal({ config: { [A]: {} }, ...options });
  expect([record.exitCode, terraform.kept, said]).toEqual([0, [], expect.stringContaining('lists no repairs')]);
});
