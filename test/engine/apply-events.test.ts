import { expect, test } from 'vitest';
import { eventsOfFailure, eventsOfSuccess } from '../../src/engine/investigate/apply-events.js';
import { History } from '../../src/engine/run/history.js';
import { toState } from '../support/fake-terraform.js';
import { planned, planOf } from '../support/plans.js';

const A = 'thing.a';
const [REPLACE, CREATE_FIRST] = [
  ['delete', 'create'],
  ['create', 'delete'],
];
const old = { id: 'one', size: 1 };
const tainted = { ...old, isTainted: true };
const SILENT = { progress: [], actionsInvoked: 0 };

/** What the approval rules will take as done at the address: its flags, and the operation that failed. */
function summarise(effects) {
  const history = new History();
  history.record(effects);
  const { failure, ...past } = history.of(A);
  return [...Object.keys(past).filter((name) => past[name] === true), ...(failure ? [failure.operation] : [])];
}

test.for([
  ['a create that state holds is done', { actions: 'create', now: old }, ['isCreated']],
  ['a tainted create has failed', { actions: 'create', now: tainted, errorAt: A }, ['create']],
  ['a delete that state lacks is done', { actions: 'delete' }, ['isDestroyed']],
  ['a delete that is left takes an error with no address', { actions: 'delete', now: old, errorAt: null }, ['delete']],
  ['an update that state shows is done', { actions: 'update', now: { ...old, size: 2 } }, ['isUpdated']],
  ['an update that state shows can still have failed', { actions: 'update', now: { size: 2 }, errorAt: A }, ['update']],
  ['a replacement that looks like the old object is in doubt', { actions: REPLACE, now: old }, ['isUnsure']],
  ['a replacement that kept the old object failed to delete', { actions: REPLACE, now: old, errorAt: A }, ['delete']],
  ['one that left a taint failed to create', { actions: REPLACE, now: tainted, errorAt: A }, ['isDestroyed', 'create']],
  ['so did one that creates first', { actions: CREATE_FIRST, now: old, errorAt: A }, ['create']],
  [
    'one that left a deposed object has created, and failed to delete',
    { actions: CREATE_FIRST, now: old, hasDeposed: true, errorAt: A },
    ['isCreated', 'delete'],
  ],
  [
    'a taint that is gone was replaced',
    { actions: REPLACE, now: old, more: { action_reason: 'replace_because_tainted' } },
    ['isCreated'],
  ],
  ['a taint that is still there was not', { actions: REPLACE, now: tainted }, []],
  ["a deposed object's delete is not the current one's", { actions: 'delete', now: old, more: { deposed: 'k' } }, []],
  ['an error where nothing was planned changed nothing', { actions: 'no-op', now: old, errorAt: A }, []],
])('without progress lines, %s', ([, { actions, now, errorAt = 'thing.other', hasDeposed, more }, expected]) => {
  const state = toState(now ? { [A]: now } : {});
  const effects = eventsOfFailure({
    plan: planOf({ ...planned(actions, A, { before: old }), ...more }),
    ...{ transcript: SILENT, showsAllProgress: false, errors: [{ address: errorAt }] },
    stateAfter: { get: (address) => state.get(address), deposed: hasDeposed ? [{ address: A }] : [] },
  });
  expect(summarise(effects)).toEqual(expected);
});

test.for([
  ['an error with no address belongs to the delete that never finished', ['started'], ['delete']],
  ['and not to one that did', ['started', 'running', 'finished'], ['isDestroyed']],
])('%s', ([, stages, expected]) => {
  const progress = stages.map((stage) => ({ address: A, operation: 'delete', stage }));
  const apply = { transcript: { ...SILENT, progress }, showsAllProgress: true, errors: [{ address: null }] };
  expect(summarise(eventsOfFailure(apply))).toEqual(expected);
});

test.for([
  [REPLACE, ['isCreated', 'isDestroyed']],
  [CREATE_FIRST, ['isCreated']],
  ['update', ['isUpdated']],
  ['forget', ['isDestroyed']],
])('a success has done its %j, whatever it printed', ([actions, expected]) => {
  expect(summarise(eventsOfSuccess(planOf(planned(actions, A)), SILENT))).toEqual(expected);
});
