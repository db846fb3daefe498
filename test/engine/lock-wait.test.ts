import { expect, test } from 'vitest';
import { A, failing, runHeal } from '../support/engine.js';
import { LOCKED } from '../support/fake-terraform.js';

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
