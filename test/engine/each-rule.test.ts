// For each approval rule, a plan that only that rule refuses. So no rule can be lost, or stop working, unnoticed.
import { expect, onTestFinished, test, vi } from 'vitest';
import { findViolations, RULES } from '../../src/engine/approval/rules/index.js';
import { History } from '../../src/engine/run/history.js';
import { toDiagnostic } from '../../src/errors/diagnostic.js';
import { A, B } from '../support/engine.js';
import { NO_CALLS, NO_DEPENDENCIES } from '../support/fake-directory.js';
import { ORIGIN, toState } from '../support/fake-terraform.js';
import { planned, planOf } from '../support/plans.js';

const AZAPI = 'azapi_resource.a';
const SCRIPT = 'terraform_data.a';
const TIMED_OUT = 'unexpected status 504 (504 Gateway Timeout) with error: GatewayTimeout: No answer.';
const REFUSED = 'unexpected status 409 (409 Conflict) with error: AnotherOperationInProgress: Busy.';

const create = (after = { size: 1 }, address = A) => planned('create', address, { after });
const update = (from, to, more) => planned('update', A, { before: { size: from }, after: { size: to }, ...more });
const remove = planned('delete', A, { before: { id: 'a' } });
const tainted = {
  ...planned(['delete', 'create'], A, { before: { id: 'a' }, after: { size: 1 } }),
  action_reason: 'replace_because_tainted',
};
const importing = { importing: { id: 'a' } };
const printed = (line) => ({
  plan: { ...planOf({ ...planned('create', A), printedLines: { size: [line] } }), isPrinted: true },
});
const madeFrom = (more) => ({
  plan: planOf(create()),
  archive: { origin: ORIGIN, state: toState({}), sources: new Map(), functionResults: new Map(), ...more },
});
const failed = (operation, summary = REFUSED) => ({ kind: 'failed', operation, error: toDiagnostic({ summary }) });
const known = { kind: 'recognised' };
const imported = (isOwn, address = A) => ({ kind: 'import-planned', isOwn, patches: [], address });
const sharingUuid = {
  ...NO_CALLS,
  argumentsOf: () => ['password_wo'],
  callsBehind: (_, name) => (name === 'password_wo' ? [{ name: 'uuid', place: 'local.password', within: '' }] : []),
};

/** `events` are at A unless they say otherwise. Without a `candidate`, the approved plan is planned again. */
const CASES = {
  'same-state': { approved: madeFrom({}), candidate: madeFrom({ state: toState({}, { lineage: 'second' }) }) },
  'same-configuration': {
    approved: madeFrom({ sources: new Map([['main.tf', 'old']]) }),
    candidate: madeFrom({ sources: new Map([['main.tf', 'new']]) }),
  },
  'not-blocked': { approved: [create()], events: [{ kind: 'blocked' }] },
  'failed-update-planned': {
    approved: [update(1, 2)],
    candidate: [planned('no-op', A, { before: { size: 2 }, after: { size: 2 } })],
    events: [failed('update'), known],
  },
  'not-spent': { approved: [create()], events: [{ kind: 'created' }] },
  'approved-action': { approved: [create()], candidate: [create(), create({}, B)] },
  'same-values': { approved: [create({ size: 1 })], candidate: [create({ size: 2 })] },
  'same-start': { approved: [update(1, 2)], candidate: [update(7, 2)] },
  'same-printed-values': { approved: printed('+ size = 1'), candidate: printed('+ size = 2') },
  'same-inputs': {
    approved: madeFrom({ functionResults: new Map([['file', 'old']]) }),
    candidate: madeFrom({ functionResults: new Map([['file', 'new']]) }),
  },
  'one-value': {
    approved: [create(), create({}, B)],
    candidate: [create({}, B)],
    events: [{ kind: 'created' }],
    tracer: sharingUuid,
  },
  'only-disposable-taint': { approved: [create()], candidate: [tainted], events: [failed('create'), known] },
  'only-known-failures': {
    approved: [planned('delete', SCRIPT, { before: { id: 'a' } })],
    events: [{ ...failed('delete'), address: SCRIPT }],
  },
  'nothing-twice': { approved: [create()], events: [failed('create', TIMED_OUT), known] },
  'no-second-script': { approved: [remove], events: [failed('delete'), known], hasDestroyProvisioner: () => true },
  'no-early-delete': { approved: [remove], events: [{ kind: 'blocked', address: B }] },
  'no-overwrite': { approved: [create({ size: 2 })], candidate: [update(1, 2, importing)], events: [imported(false)] },
  'no-stale-request': {
    approved: [create({ body: { size: 1 }, schema_validation_enabled: false }, AZAPI)],
    candidate: [
      planned('update', AZAPI, {
        before: { body: { size: 1 }, schema_validation_enabled: true },
        after: { body: { size: 1 }, schema_validation_enabled: false },
        ...{ after_unknown: { output: false }, ...importing },
      }),
    ],
    events: [imported(true, AZAPI)],
  },
  'nothing-ignored': {
    approved: [create({ zip: 'v1' })],
    candidate: [planned('no-op', A, { before: { zip: null }, after: { zip: null }, ...importing })],
    events: [imported(true)],
    tracer: { ...NO_CALLS, ignoredArgumentsOf: () => ['zip'] },
  },
  'nothing-lost': { approved: [create()], candidate: [] },
};

function listViolatedRules({ approved, candidate = approved, events = [], ...more }) {
  const history = new History();
  history.record(events.map((event) => ({ address: A, ...event })));
  const inHand = (given) => (Array.isArray(given) ? { plan: planOf(...given) } : given);
  return findViolations({
    ...{ approved: inHand(approved), candidate: inHand(candidate), role: 'whole', history },
    ...{ dependencies: NO_DEPENDENCIES, tracer: NO_CALLS, findChangedFile() {}, hasDestroyProvisioner: () => false },
    ...more,
  }).map(({ rule }) => rule);
}

test('each rule has its case', () => {
  expect(Object.keys(CASES)).toEqual(Object.keys(RULES));
});

test.for(Object.keys(CASES))('%s refuses a plan that would pass without it', (rule) => {
  expect(listViolatedRules(CASES[rule])).toEqual([rule]);
  const takenOut = vi.spyOn(RULES, rule).mockReturnValue([]);
  onTestFinished(() => takenOut.mockRestore());
  expect(listViolatedRules(CASES[rule])).toEqual([]);
});
