import { expect, test } from 'vitest';
import { LockWait } from '../../src/engine/run/lock-wait.js';
import { A, failing, runHeal } from '../support/engine.js';
import { LOCKED } from '../support/fake-terraform.js';
import { found } from '../support/playbook-tester.js';

const heldTo = (operation) => ({
  summary: LOCKED,
  detail: `Lock Info: ID: theirs Path: p Operation: OperationType${operation} Who: them Version: 1`,
});
const queued = { planFails: [heldTo('Apply')], backend: { lock: { id: 'theirs' } } };
const updating = { config: { [A]: { size: 2 } }, state: { [A]: { size: 1 } } };
const write = ({ terraform }) => terraform.serial++;

test('an -auto-approve goes on after a holder that wrote nothing, and shows its plan', async () => {
  const { end, applies, terraform } = await runHeal({ ...updating, ...queued });
  expect([end, applies, terraform.printed]).toEqual(['healed', [`apply update ${A}`], [`update ${A}`]]);
});

test.for([true, false])('it stops after a holder that wrote state (tf can plan: %s)', async (canPlan) => {
  const { end, applies } = await runHeal({ ...failing(), ...queued, canPlan, duringWait: write });
  expect([end, applies]).toEqual(['state-changed', []]);
});

test.for([true, false])('and after one that wrote just before the lock was free (tf can plan: %s)', async (canPlan) => {
  const errors = [heldTo('Apply')];
  const planFails = () => errors.shift() ?? void write(world);
  let world;
  const { end, terraform } = await runHeal({
    ...updating,
    ...queued,
    canPlan,
    planFails,
    before: (it) => (world = it),
  });
  expect([end, terraform.resources[A].size]).toEqual(['state-changed', 1]);
});

test.for([
  ['Apply', failing(), 'healed'],
  ['Apply', updating, 'state-changed'],
  ['Plan', updating, 'healed'],
])('a lock to %s that was gone before tf could look, and %j: %s', async ([operation, stack, expected]) => {
  expect((await runHeal({ ...stack, planFails: [heldTo(operation)] })).end).toBe(expected);
});

test('a plan runs again, whatever the holder wrote', async () => {
  const { end, steps } = await runHeal({ ...failing(), ...queued, command: 'plan', duringWait: write });
  expect([end, steps]).toEqual(['healed', ['wait', 'rerun']]);
});

test('a yes that waits on stdin is not given to a plan that follows the wait', async () => {
  const { end, applies } = await runHeal({ ...updating, ...queued, command: 'apply' });
  expect([end, applies]).toEqual(['no-terminal', []]);
});

/** The backend is out of reach until the second wait. */
function outage(more) {
  let waits = 0;
  const before = ({ terraform }) => {
    const pull = terraform.pullState.bind(terraform);
    terraform.pullState = () => (waits < 2 ? Promise.reject(new Error('no answer')) : pull());
  };
  return { before, planFails: () => waits < 2 && 'busy', duringWait: () => waits++, ...more };
}
const blobOf = (age) => ({ blob: {}, readBlob: async () => found({ writtenAt: performance.timeOrigin - age }) });

test.for([
  ['a create', failing(), {}, 'healed'],
  ['an update', updating, {}, 'state-changed'],
  ['an update, where the blob is older than the run', updating, blobOf(5000), 'healed'],
  ['an update, where the blob has been written since', updating, blobOf(-5000), 'state-changed'],
])('after an outage of the backend, %s ends in $3', async ([, stack, backend, expected]) => {
  expect((await runHeal(outage({ ...stack, backend }))).end).toBe(expected);
});

test.for([
  [{ actions: ['create'] }, true],
  [{ actions: ['update'], after_unknown: true }, true],
  [{ actions: ['update'] }, false],
  [{ actions: ['delete'] }, false],
])('after an outage, a plan whose output has %j may be applied: %s', async ([endpoint, isAllowed]) => {
  const wait = new LockWait({});
  await wait.begin([]);
  const ending = wait.end({ output_changes: { endpoint } });
  expect(
    await ending.then(
      () => true,
      ({ why }) => why.code,
    ),
  ).toBe(isAllowed || 'state-changed');
});
