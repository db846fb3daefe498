import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toDiagnostic } from '../../src/errors/diagnostic.js';
import { findViolations as applyRules } from '../../src/engine/approval/rules/index.js';
import { History } from '../../src/engine/run/history.js';
import { NO_CALLS, NO_DEPENDENCIES as dependencies } from '../support/fake-directory.js';
import { ORIGIN, toState } from '../support/fake-terraform.js';

const SEED = { seed: 3, numRuns: 500 };
const ACTIONS = {
  'no-op': ['no-op'],
  create: ['create'],
  update: ['update'],
  delete: ['delete'],
  replace: ['delete', 'create'],
};

const failed = (operation) => ({ kind: 'failed', operation, error: toDiagnostic({ summary: 'No.' }) });
const EVENTS = {
  startedCreating: [failed('create'), { kind: 'recognised' }],
  unknownError: [failed('create')],
  failedUpdate: [failed('update'), { kind: 'recognised' }],
  checkedUpdate: [failed('update'), { kind: 'recognised' }, { kind: 'unsent', attributes: [] }],
  created: [{ kind: 'created' }],
  updated: [{ kind: 'updated' }],
  unsure: [{ kind: 'unsure' }],
  forgotten: [{ kind: 'forgot' }],
  imported: [{ kind: 'import-planned', patches: [], isOwn: true }],
  adopted: [{ kind: 'import-planned', patches: [], isOwn: false }],
  requested: [{ kind: 'replacement-requested' }],
};

function historyOf(...done) {
  const history = new History();
  history.record(done.flatMap((name) => EVENTS[name]).map((event) => ({ ...event, address: 'a.a' })));
  return history;
}

const findViolations = (approved, candidate, history, more) =>
  applyRules({
    approved: approved && { plan: approved },
    candidate: { plan: candidate },
    role: 'targeted',
    history,
    dependencies,
    tracer: NO_CALLS,
    findChangedFile: () => undefined,
    hasDestroyProvisioner: () => false,
    ...more,
  });

function change(
  action,
  { address = 'a.a', after = { v: 1 }, before = { id: 'one' }, unknown = {}, importing, ...rest } = {},
) {
  const values = {
    before: action === 'create' ? null : before,
    after: action === 'delete' ? null : after,
    after_unknown: unknown,
    importing,
  };
  return { address, mode: 'managed', type: 'a', ...rest, change: { actions: ACTIONS[action], ...values } };
}

const planOf = (...changes) => ({ resource_changes: changes });
const tainted = { action_reason: 'replace_because_tainted', type: 'terraform_data' };
const update = (before, after, more) => change('update', { before, after, ...more });
const adopt = (before, after, more) => update(before, after, { importing: { id: 'one' }, ...more });
const create = (after) => change('create', { after });
const unchanged = (after) => change('no-op', { before: after, after });

test.for([
  ['anything is done', change('delete'), change('no-op'), [], true],
  ['the delete half is done', change('replace'), change('create'), [], true],
  ['the create half is done', change('replace'), change('delete', { deposed: 'k' }), ['created'], true],
  ['another deposed object', change('replace'), change('delete', { deposed: 'k', before: { id: 'two' } }), [], false],
  ['a replace becomes a plain delete', change('replace'), change('delete'), [], false],
  ["this run's own half-made object", change('create'), change('replace', tainted), ['startedCreating'], true],
  [
    'one that may hold data',
    change('create'),
    change('replace', { ...tainted, type: 'vault' }),
    ['startedCreating'],
    false,
  ],
  ['one whose error nobody knows', change('create'), change('replace', tainted), ['unknownError'], false],
  [
    'an unknown error of an ARM create',
    create({ v: 1, name: 'a' }),
    change('create', { type: 'azurerm_a', after: { v: 1, name: 'a' } }),
    ['unknownError'],
    true,
  ],
  [
    'and of one that could make a twin',
    change('create'),
    change('create', { type: 'azuread_a' }),
    ['unknownError'],
    false,
  ],
  ['a finished update comes again', change('update'), change('update'), ['updated'], false],
  ['a finished create is followed by an update', change('create'), change('update'), ['created'], false],
  ['an update that may be done', change('update'), change('update'), ['unsure'], false],
  ['a re-created flag is switched off', unchanged({ v: true }), create({ v: false }), ['forgotten'], false],
  ['a re-created number becomes 0', unchanged({ v: 30 }), create({ v: 0 }), ['forgotten'], false],
  ['a re-created condition is dropped', unchanged({ v: 'condition' }), create({ v: null }), ['forgotten'], false],
  ['a re-created list is emptied', unchanged({ v: [1] }), create({ v: [] }), ['forgotten'], false],
  ['what was unset stays so', unchanged({ a: '', b: false, c: [] }), create({ a: null, b: null }), ['forgotten'], true],
  ['an update starts elsewhere', update({ v: 0 }, { v: 1 }), update({ v: 7 }, { v: 1 }), [], false],
  [
    'a failed update starts from what it left',
    update({ t: { a: 0, b: 0 } }, { t: { a: 1, b: 1 } }),
    update({ t: { a: 1, b: 0 } }, { t: { a: 1, b: 1 } }),
    ['checkedUpdate'],
    true,
  ],
  [
    "but not from somebody's new tag",
    update({ t: { a: 0 } }, { t: { a: 1 } }),
    update({ t: { a: 0, theirs: 1 } }, { t: { a: 1 } }),
    ['failedUpdate'],
    false,
  ],
  ['a failed update plans nothing', change('update'), change('no-op'), ['failedUpdate'], false],
  [
    'a delete of what has changed since',
    change('delete'),
    change('delete', { before: { id: 'one', v: 2 } }),
    [],
    false,
  ],
  [
    'adopting fills a tag',
    create({ t: { a: 1, b: 1 } }),
    adopt({ t: { a: 1 } }, { t: { a: 1, b: 1 } }),
    ['adopted'],
    true,
  ],
  [
    'adopting removes a tag',
    create({ t: { a: 1 } }),
    adopt({ t: { a: 1, b: 1 } }, { t: { a: 1 } }),
    ['adopted'],
    false,
  ],
  ['adopting switches something on', create({ v: true }), adopt({ v: false }, { v: true }), ['adopted'], false],
  [
    'adopting changes inside JSON',
    create({ v: '{"a":2}' }),
    adopt({ v: '{"a":1}' }, { v: '{"a":2}' }),
    ['adopted'],
    false,
  ],
  ["this run's own object may be overwritten", create({ v: 2 }), adopt({ v: 1 }, { v: 2 }), ['imported'], true],
  ['a requested replacement is dropped', change('replace'), change('no-op'), ['requested'], false],
  ["somebody else's taint", change('create'), change('replace', tainted), [], false],
  [
    'a forgotten object is made again',
    change('no-op', { after: { v: 1, id: 'one' } }),
    change('create', { unknown: { id: true } }),
    ['forgotten'],
    true,
  ],
  ['but not with other values', change('no-op'), change('create', { after: { v: 2 } }), ['forgotten'], false],
  ['a vanished object is made again', change('no-op'), change('create'), [], false],
  [
    'an imported object is updated',
    change('create'),
    change('update', { importing: { id: 'one' } }),
    ['imported'],
    true,
  ],
  ['but never replaced', change('create'), change('replace', { importing: { id: 'one' } }), ['imported'], false],
  ["an import that is not tf's", change('create'), change('no-op', { importing: { id: 'one' } }), [], false],
  ['a finished replace comes again', change('replace'), change('replace'), ['created'], false],
  ['a finished create comes again', change('create'), change('create'), ['created'], false],
  ['a delete of another object', change('delete'), change('delete', { before: { id: 'two' } }), [], false],
  ['an unknown becomes known', change('create', { after: {}, unknown: { v: true } }), change('create'), [], true],
  ['a known becomes unknown', change('create'), change('create', { after: {}, unknown: { v: true } }), [], false],
  [
    'a known list is reordered',
    change('create', { after: { v: [1, 2] } }),
    change('create', { after: { v: [2, 1] } }),
    [],
    false,
  ],
])('%s', ([, approved, candidate, done, isWithin]) => {
  expect(findViolations(planOf(approved), planOf(candidate), historyOf(...done))).toHaveLength(isWithin ? 0 : 1);
});

test('an output is held to its approved value', () => {
  const output = (after, unknown = false) => ({
    output_changes: { o: { actions: ['update'], after, after_unknown: unknown } },
  });
  expect(findViolations(output(undefined, true), output(2), historyOf())).toEqual([]);
  expect(findViolations(output(1), output(2), historyOf())).toMatchObject([{ address: 'output.o' }]);
});

test('-auto-approve covers any delete but one that the repair caused', () => {
  const replacing = planOf(change('replace'));
  const excessOver = (baseline) => findViolations(undefined, replacing, historyOf(), { baseline });
  expect([excessOver(undefined), excessOver(replacing)]).toEqual([[], []]);
  expect(excessOver(planOf(change('no-op')))).toHaveLength(1);
});

test('a failed update is unfinished until each attribute is planned again, or known to be in Azure', () => {
  const approved = update({ tag: 0, zip: 'old' }, { tag: 1, zip: 'new' });
  const rules = (before, history) =>
    findViolations(planOf(approved), planOf(update(before, { tag: 1, zip: 'new' })), history).map(({ rule }) => rule);
  expect(rules({ tag: 0, zip: 'old' }, historyOf('failedUpdate'))).toEqual([]);
  expect(rules({ tag: 0, zip: 'new' }, historyOf('checkedUpdate'))).toEqual([]);
  expect(rules({ tag: 0, zip: 'new' }, historyOf('failedUpdate'))).toEqual(['failed-update-planned']);

  const history = historyOf('failedUpdate');
  history.record([
    { kind: 'unsent', address: 'a.a', attributes: ['zip'] },
    { kind: 'patched', address: 'a.a', attribute: 'zip' },
  ]);
  expect(rules({ tag: 0, zip: null }, history)).toEqual([]);
  // The provider suppresses the difference, so blanking it did not help.
  expect(rules({ tag: 0, zip: 'new' }, history)).toEqual(['failed-update-planned']);
});

test('adopting never fills a password, which Azure would not have shown, and never prints one', () => {
  const candidate = adopt({ password: null }, { password: 'hunter2' });
  candidate.change.after_sensitive = { password: true };
  expect(
    findViolations(planOf(create({ password: 'hunter2' })), planOf(candidate), historyOf('adopted')),
  ).toMatchObject([{ rule: 'no-overwrite', diff: ['password: (sensitive value)'] }]);
});

test.for([
  ['a create', change('create'), [], [], 1],
  ['a finished create', change('create'), [], ['created'], 0],
  ['a delete', change('delete'), [change('no-op')], [], 1],
  ['an update', update({ v: 0 }, { v: 1 }), [unchanged({ v: 0 })], [], 1],
  [
    'an update that turned out to be none',
    update({ v: 0 }, {}, { unknown: { v: true } }),
    [unchanged({ v: 0 })],
    [],
    0,
  ],
])('a whole plan without %s', ([, approved, candidate, done, lost]) => {
  expect(findViolations(planOf(approved), planOf(...candidate), historyOf(...done), { role: 'whole' })).toHaveLength(
    lost,
  );
});

test('an action is invoked exactly as often as was approved', () => {
  const invoking = { action_invocations: [{ address: 'action.a.a' }] };
  const reasons = (candidate, count) => {
    const history = historyOf();
    history.record([{ kind: 'invoked', count }]);
    return findViolations(invoking, candidate, history, { role: 'whole' }).map(({ rule }) => rule);
  };
  expect([reasons(invoking, 0), reasons({}, 1)]).toEqual([[], []]);
  expect([reasons(invoking, 1), reasons({}, 0)]).toEqual([['approved-action'], ['nothing-lost']]);
});

const archiveOf = (more) => ({
  ...{
    origin: ORIGIN,
    state: toState({}, { serial: 2 }),
    sources: new Map(),
    functionResults: new Map([['call', 'a']]),
  },
  ...more,
});
const rulesBetween = (plan, before, now, more) =>
  findViolations(plan, plan, historyOf(), {
    approved: { plan, archive: archiveOf(before) },
    candidate: { plan, archive: archiveOf(now) },
    ...more,
  }).map(({ rule }) => rule);

test.for([
  ['a later version of the same state', { state: toState({}, { serial: 3 }) }, []],
  ['an earlier version', { state: toState({}, { serial: 1 }) }, ['same-state']],
  ['another lineage', { state: toState({}, { serial: 2, lineage: 'second' }) }, ['same-state']],
  ['another backend', { origin: { ...ORIGIN, backend: { type: 'http', settings: {} } } }, ['same-state']],
  ['an edited configuration', { sources: new Map([['main.tf', 'new']]) }, ['same-configuration']],
  ['a file that reads otherwise', { functionResults: new Map([['call', 'b']]) }, ['same-inputs']],
  ['a file that is no longer read', { functionResults: new Map() }, []],
])('the same changes, planned from %s', ([, now, rules]) => {
  expect(rulesBetween(planOf(change('create')), {}, now)).toEqual(rules);
});

const SOURCE = 'data.a.source';
const reading = (value) => ({
  state: toState({ [SOURCE]: { fixed: 1, moving: value, wrapped: { value: { fixed: 1, moving: value }, type: [] } } }),
});
const to = (...path) => [{ block: SOURCE, path }];
const through = (wanted, references) => ({ referencesOf: (_, name) => (name === wanted ? references : []) });
const hiding = planOf(change('create', { after: {}, unknown: { v: true } }));
const deferred = (address) => ({ address, mode: 'data', type: 'a', change: { actions: ['read'] } });

test.for([
  ['an unknown value', hiding, through('v', to('moving')), false],
  ['an unknown value that reads all of it', hiding, through('v', to()), false],
  ['an unknown value that reads an unchanged part', hiding, through('v', to('fixed')), true],
  ["an unknown value that reads another state's changed output", hiding, through('v', to('wrapped', 'moving')), false],
  ['or its unchanged one', hiding, through('v', to('wrapped', 'fixed')), true],
  ['a known value, which would show it', planOf(change('create')), through('v', to('moving')), true],
  ["a create's provisioner", planOf(change('create')), through('provisioner', to('moving')), false],
  ['a provisioner that an update does not run', planOf(change('update')), through('provisioner', to('moving')), true],
  ["a delete's provider", planOf(change('delete')), { referencesOfProvider: () => to('moving') }, false],
  [
    'an unknown output',
    { output_changes: { o: { actions: ['update'], after_unknown: true } } },
    { referencesOfOutput: () => to('moving') },
    false,
  ],
  [
    'a read that was left for the apply',
    {
      ...planOf(...hiding.resource_changes, deferred('data.a.late')),
      configuration: {
        root_module: { resources: [{ mode: 'data', type: 'a', name: 'late', expressions: { w: {} } }] },
      },
    },
    { referencesOf: (_, name) => ({ v: [{ block: 'data.a.late', path: [] }], w: to('moving') })[name] ?? [] },
    false,
  ],
])('a changed data source behind %s', ([, plan, references, isWithin]) => {
  const more = { dependencies: { ...dependencies, ...references } };
  expect(rulesBetween(plan, reading(1), reading(2), more)).toEqual(isWithin ? [] : ['same-inputs']);
  expect(rulesBetween(plan, reading(1), reading(1), more)).toEqual([]);
});

const attributes = fc.dictionary(fc.stringMatching(/^[a-f]{1,4}$/), fc.jsonValue({ maxDepth: 2 }), { minKeys: 1 });
const plans = fc
  .array(fc.tuple(fc.constantFrom(...Object.keys(ACTIONS)), attributes), { minLength: 1 })
  .map((items) =>
    planOf(...items.map(([action, after], index) => change(action, { address: `a.r[${index}]`, after }))),
  );

test('a plan is within itself, and so is any part of it', () => {
  const withPart = plans.chain((plan) => fc.tuple(fc.constant(plan), fc.shuffledSubarray(plan.resource_changes)));
  fc.assert(
    fc.property(withPart, ([plan, part]) => {
      expect(findViolations(plan, structuredClone(plan), historyOf())).toEqual([]);
      expect(findViolations(plan, planOf(...structuredClone(part)), historyOf())).toEqual([]);
    }),
    SEED,
  );
});

test('any added change is caught', () => {
  fc.assert(
    fc.property(plans, fc.constantFrom('create', 'update', 'delete', 'replace'), (plan, action) => {
      expect(findViolations(plan, planOf(...plan.resource_changes, change(action)), historyOf())).toMatchObject([
        { address: 'a.a' },
      ]);
    }),
    SEED,
  );
});

test('any altered value, at any depth, is caught', () => {
  const alter = (holder, key, steps) => {
    const inner = holder[key];
    const keys = inner && typeof inner === 'object' ? Object.keys(inner).filter((name) => name !== '__proto__') : [];
    if (keys.length && steps.length) alter(inner, keys[steps[0] % keys.length], steps.slice(1));
    else holder[key] = { altered: [inner] };
  };
  fc.assert(
    fc.property(
      attributes,
      fc.constantFrom('create', 'update', 'replace'),
      fc.array(fc.nat(), { minLength: 1 }),
      (after, action, steps) => {
        const candidate = change(action, { after: structuredClone(after) });
        alter(candidate.change, 'after', steps);
        expect(findViolations(planOf(change(action, { after })), planOf(candidate), historyOf())).toHaveLength(1);
      },
    ),
    SEED,
  );
});

test('the order of a set does not matter once its unknown member is known, but its members do', () => {
  const sets = fc
    .uniqueArray(fc.nat(), { minLength: 2 })
    .chain((set) => fc.tuple(fc.constant(set), fc.shuffledSubarray(set, { minLength: set.length })));
  fc.assert(
    fc.property(sets, ([set, shuffled]) => {
      const approved = planOf(
        change('create', { after: { v: [null, ...set.slice(1)] }, unknown: { v: set.map((_, index) => index === 0) } }),
      );
      const excessOf = (v) => findViolations(approved, planOf(change('create', { after: { v } })), historyOf());
      expect(excessOf(shuffled)).toEqual([]);
      expect(excessOf(shuffled.map((member) => (member === set[1] ? -1 : member)))).toHaveLength(1);
    }),
    SEED,
  );
});
