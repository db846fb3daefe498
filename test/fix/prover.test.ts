import { beforeAll, expect, test } from 'vitest';
import { Comparison } from '../../src/fix/proof.js';
import { Prover } from '../../src/fix/prover.js';
import { loadHclParser } from '../../src/hcl/parser.js';
import { openPatcher } from '../support/patcher.js';
import { planned, planOf } from '../support/plans.js';

beforeAll(loadHclParser);

const [A, B] = ['azurerm_thing.a', 'azurerm_thing.b'];
const same = (address) => planned('no-op', address, { before: { size: 1 }, after: { size: 1 } });
const growing = (address, size = 2) => planned('update', address, { before: { size: 1 }, after: { size } });
const churning = planned(['delete', 'create'], B, { before: { size: 1 }, after: {}, after_unknown: { size: true } });
const output = (after) => ({ output_changes: { o: { actions: ['no-op'], after } } });

const unordered = () => ({ listCreatedFirst: () => new Set() });

test('a replacement that turns to create_before_destroy is a side effect', () => {
  const [before, after] = [
    ['delete', 'create'],
    ['create', 'delete'],
  ].map((actions) => planOf(planned(actions, A)));
  expect(new Comparison(before, after, unordered).findSideEffect([])).toContain('create_before_destroy');
});

test.for([
  ['would be updated, for its size', planOf(same(B)), planOf(growing(B))],
  ['it would hide that', planOf(growing(B)), planOf(same(B))],
  ['would get a different size', planOf(growing(B)), planOf(growing(B, 3))],
  ['would be replaced', planOf(same(B)), planOf(churning)],
  ['would also be planned', planOf(), planOf(same(B))],
  ['would no longer be planned', planOf(same(B)), planOf()],
  ['the output o', output(1), output(2)],
])('a side effect: %s', ([words, before, after]) => {
  expect(new Comparison(before, after, unordered).findSideEffect([])).toContain(words);
});

test('a value that becomes known is no side effect', () => {
  expect(new Comparison(planOf(churning), planOf(same(B)), unordered).findSideEffect([])).toBeUndefined();
});

test.for([
  [undefined, 'create', { after: { scope: 'a' } }],
  ['would still not wait for', 'create', { after: { scope: 'a' } }, false],
  ['would get a different scope', 'create', { after: { scope: 'b' } }],
  ['would get a different size', 'create', { after: { scope: 'a', size: 2 } }],
  ['would get a different scope', 'create', { after: {}, after_unknown: { scope: true } }],
])('an order is proved, or else: %s, in a %s', ([words, action, change, waits = true]) => {
  const [before, after] = [{ after: { scope: 'a' } }, change].map((one) => planOf(planned(action, A, one)));
  const outcome = { address: A, becomes: 'ordered', after: [B] };
  const unmet = new Comparison(before, after, () => ({ mayWaitFor: () => waits })).findUnmet(outcome);
  expect(unmet).toEqual(words && expect.stringContaining(words));
});

/** Each patch sets an argument, whose name tells the made-up terraform what to plan. */
async function prove(lists, baseline = planOf(growing(A), same(B))) {
  const { patcher, saved } = openPatcher({ 'main.tf': 'resource "azurerm_thing" "a" {}\n' }, { plan: baseline });
  let plans = 0;
  const plan = async ({ files: { 'main.tf': text } }) => {
    plans++;
    const changes = planOf(
      (text.includes('mends') && !text.includes('undoes') ? same : growing)(A),
      (text.includes('harms') ? growing : same)(B),
    );
    const result = text.includes('breaks') ? { exitCode: 1, errors: [{ summary: 'Cycle' }] } : { exitCode: 0 };
    return { result, open: async () => ({ plan: changes, file: '/scratch/plan' }) };
  };
  const nothing = () => {};
  const run = {
    planning: { plan },
    cache: {},
    directory: { dependenciesOf: unordered },
    ui: { tell: nothing },
    cancellation: { requireWanted: nothing, throwIfCancelled: nothing },
  };
  const toPatch = (argument) => ({
    summary: argument,
    edits: [{ kind: 'set-argument', address: A, argument, value: true }],
    outcomes: /mends|fails/.test(argument) ? [{ address: A, becomes: 'unchanged' }] : [],
  });
  const candidates = lists.map((names) => ({ patches: names.map(toPatch), refusals: [] }));
  const draft = await new Prover(run, patcher, saved).prove(candidates);
  const written = draft.changes[0]?.after.match(/\w+(?= = true)/g) ?? [];
  return {
    plans,
    written,
    ends: candidates.map(({ accepted, refusals }) => accepted?.summary ?? refusals.map(({ reason }) => reason).join()),
  };
}

test('one plan proves patches that all pass', async () => {
  expect(await prove([['mends'], ['x'], ['y']])).toEqual({
    plans: 1,
    written: ['mends', 'x', 'y'],
    ends: ['mends', 'x', 'y'],
  });
});

test('a patch that fails takes no other with it, and gives way to its alternative', async () => {
  expect(await prove([['x'], ['harms'], ['fails', 'mends'], ['breaks']])).toMatchObject({
    written: ['x', 'mends'],
    ends: ['x', `${B} would be updated, for its size`, 'mends', 'the plan then fails: Cycle'],
  });
});

test('a later patch may not undo one that was accepted', async () => {
  expect(await prove([['mends'], ['breaks'], ['undoes']])).toMatchObject({
    written: ['mends'],
    ends: ['mends', expect.any(String), expect.stringContaining('it would undo another patch')],
  });
});

test('an import may not send a secret that no plan shows', () => {
  const address = 'azapi_resource.a';
  const change = planned('update', address, { before: {}, after: {}, after_unknown: { output: true }, importing: {} });
  const resources = [
    { address, mode: 'managed', type: 'azapi_resource', name: 'a', expressions: { sensitive_body: {} } },
  ];
  const plan = { ...planOf(change), configuration: { root_module: { resources } } };
  expect(new Comparison({}, plan).findUnmet({ address, becomes: 'imported', mayUpdate: true })).toContain(
    'overwrite sensitive_body',
  );
});

test('nothing passes beside a plan that fails', async () => {
  expect(await prove([['x']], { errored: true })).toEqual({
    plans: 0,
    written: [],
    ends: [expect.stringContaining('the plan fails')],
  });
});
