// The approval rules that ask where a retry ends, beyond whether it stays inside the approval.
import { expect, test } from 'vitest';
import { toDiagnostic } from '../../src/errors/diagnostic.js';
import { findViolations } from '../../src/engine/approval/rules/index.js';
import { History } from '../../src/engine/run/history.js';
import { NO_CALLS, NO_DEPENDENCIES } from '../support/fake-directory.js';
import { ORIGIN, toState } from '../support/fake-terraform.js';
import { planned, planOf } from '../support/plans.js';

const A = 'azurerm_thing.a';
const B = 'azurerm_thing.b';
const REFUSED = 'unexpected status 409 (409 Conflict) with error: AnotherOperationInProgress: Busy.';
const LOST = 'unexpected status 504 (504 Gateway Timeout) with error: GatewayTimeout: No answer.';

const failed = (address, operation, summary = REFUSED) => [
  { kind: 'failed', address, operation, error: toDiagnostic({ summary }) },
  { kind: 'recognised', address },
];

/** The rules that are violated. `approved` and `candidate` are each a plan, or all that the rules have of one. */
function judge(approved, candidate, effects, more) {
  const history = new History();
  history.record(effects);
  const inHand = (one) => (one.plan ? one : { plan: one });
  return findViolations({
    ...{ approved: inHand(approved), candidate: inHand(candidate), role: 'whole', history },
    ...{ dependencies: NO_DEPENDENCIES, tracer: NO_CALLS },
    ...{ findChangedFile: () => undefined, hasDestroyProvisioner: () => false },
    ...more,
  }).map(({ rule }) => rule);
}

const archiveOf = (more) => ({ origin: ORIGIN, sources: new Map(), functionResults: new Map(), ...more });
const stateOf = (instances) => ({ instances: [], get: (address) => instances[address] });

test.for([
  ['with a name, whose answer was lost', { after: { name: 'n' } }, LOST, []],
  ['with a name, that was refused', { after: { name: 'n' } }, REFUSED, []],
  [
    'with no name, that was forbidden',
    { after: {} },
    'unexpected status 403 (403 Forbidden) with error: AuthorizationFailed: No.',
    [],
  ],
  [
    'with no name, that no try got past ARM',
    { after: {} },
    REFUSED.replace('AnotherOperationInProgress', 'MissingSubscriptionRegistration'),
    [],
  ],
  ['with no name, whose resend may be what was refused', { after: {} }, REFUSED, ['nothing-twice']],
  ['with no name, whose answer was lost', { after: {} }, LOST, ['nothing-twice']],
  ['with a name that is not yet known', { after: {}, after_unknown: { name: true } }, LOST, ['nothing-twice']],
])('a second create %s', ([, values, error, rules]) => {
  const plan = planOf(planned('create', A, values));
  expect(judge(plan, plan, failed(A, 'create', error))).toEqual(rules);
});

test.for([
  [LOST, ['nothing-twice']],
  [REFUSED, []],
])('an azapi action that failed with "%s"', ([error, rules]) => {
  const address = 'azapi_resource_action.restart';
  const plan = planOf(planned('create', address, { after: { resource_id: 'vm' } }));
  expect(judge(plan, plan, failed(address, 'create', error))).toEqual(rules);
});

test.for([
  ['that Azure refused', REFUSED, {}, ['no-second-script']],
  ['whose provisioner failed', 'local-exec provisioner error', {}, []],
  ['of a tainted object, which runs none', REFUSED, { action_reason: 'replace_because_tainted' }, []],
])('with a destroy-time provisioner, a second delete %s', ([, error, more, rules]) => {
  const plan = planOf({ ...planned(['delete', 'create'], A, { before: { id: 'a' }, after: {} }), ...more });
  expect(judge(plan, plan, failed(A, 'delete', error), { hasDestroyProvisioner: () => true })).toEqual(rules);
  expect(judge(plan, plan, failed(A, 'delete', error))).toEqual([]);
});

test('a partial heal finishes a delete that terraform had begun, and begins none', () => {
  const plan = planOf(planned('delete', A, { before: { id: 'a' } }));
  const blocked = { kind: 'blocked', address: B };
  expect(judge(plan, plan, [blocked])).toEqual(['no-early-delete']);
  expect(judge(plan, plan, [blocked, ...failed(A, 'delete')])).toEqual([]);
});

test.for([
  [[], ['no-early-delete']],
  [[A], []],
])('the old half of a replacement waits for a failed update that depends on %j', ([dependsOn, rules]) => {
  const plan = planOf(
    { ...planned('delete', A, { before: { id: 'a' } }), deposed: 'k' },
    planned('update', B, { before: { v: 1 }, after: { v: 2 } }),
  );
  const archive = archiveOf({ state: stateOf({ [B]: { address: B, dependsOn } }) });
  expect(judge(plan, { plan, archive }, failed(B, 'update'))).toEqual(rules);
});

test.for([
  [[], ['no-early-delete']],
  [[B], []],
])('so does an object with create_before_destroy that itself depends on %j', ([dependsOn, rules]) => {
  const plan = planOf(
    planned('delete', A, { before: { id: 'a' } }),
    planned('update', B, { before: { v: 1 }, after: { v: 2 } }),
  );
  const state = stateOf({ [A]: { address: A, dependsOn, isCreatedFirst: true }, [B]: { address: B, dependsOn: [] } });
  expect(judge(plan, { plan, archive: archiveOf({ state }) }, failed(B, 'update'))).toEqual(rules);
});

test.for([
  ['+ size = 1', '+ size = 1', []],
  ['+ size = 1', '+ size = 2', ['same-printed-values']],
  ['+ size = (known after apply)', '+ size = 2', []],
])('under -auto-approve, "%s" that is printed again as "%s"', ([first, second, rules]) => {
  const print = (line) => ({ ...planOf({ ...planned('create', A), printedLines: { size: [line] } }), isPrinted: true });
  expect(judge(print(first), print(second), [])).toEqual(rules);
});

test.for([
  ['file', 'v', []],
  ['templatefile', 'v', ['same-inputs']],
  ['file', 'provisioner', ['same-inputs']],
])('a saved plan whose %s() in %s reads a file that has been written since', ([name, argument, rules]) => {
  const plan = planOf(planned('create', A, { after: {}, after_unknown: { v: true } }));
  const archive = archiveOf({ state: toState({}), functionResults: new Map([['call', 'result']]) });
  const tracer = { ...NO_CALLS, callsBehind: (_, wanted) => (wanted === argument ? [{ name }] : []) };
  expect(judge({ plan, archive }, { plan, archive }, [], { tracer, findChangedFile: () => 'f' })).toEqual(rules);
});

test.for([
  [{ zip: null }, ['nothing-ignored']],
  [{ zip: 'v1' }, []],
])("the import of this run's own object that has %j, where ignore_changes names zip", ([values, rules]) => {
  const approved = planOf(planned('create', A, { after: { zip: 'v1' } }));
  const candidate = planOf(planned('no-op', A, { before: values, after: values, importing: { id: 'a' } }));
  const tracer = { ...NO_CALLS, ignoredArgumentsOf: () => ['zip'] };
  expect(
    judge(approved, candidate, [{ kind: 'import-planned', patches: [], address: A, isOwn: true }], { tracer }),
  ).toEqual(rules);
});

test.for([
  [{ size: 1 }, ['no-stale-request']],
  [{ size: 2 }, []],
])('an azapi update after an import, whose body goes from size 1 to %j beside a setting', ([body, rules]) => {
  const address = 'azapi_resource.a';
  const after = { body, schema_validation_enabled: false };
  const before = { body: { size: 1 }, schema_validation_enabled: true };
  // azapi leaves its output for the apply only when the body changes.
  const unknown = { output: body.size !== 1 };
  const candidate = planOf(
    planned('update', address, { before, after, after_unknown: unknown, importing: { id: 'a' } }),
  );
  const imported = { kind: 'import-planned', patches: [], address, isOwn: true };
  expect(
    judge(planOf(planned('create', address, { after, after_unknown: { output: true } })), candidate, [imported]),
  ).toEqual(rules);
});
