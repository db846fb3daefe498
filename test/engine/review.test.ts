import { expect, test } from 'vitest';
import { fillPlaceholders, hidePlaceholders } from '../../src/engine/approval/placeholders.js';
import { needsPreparing, parseReview, toPage } from '../../src/journal/review.js';
import { refuse, warn } from '../../src/playbook-api/playbook.js';
import { A, B, failing, orphaned, runHeal } from '../support/engine.js';
import { deleteGrant, on, playbook, PLAYBOOKS, repairOf, seen } from '../support/fake-playbooks.js';
import { ORIGIN, toState } from '../support/fake-terraform.js';
import { planned } from '../support/plans.js';

const REVIEWED = { mode: 'reviewed' };
const plan = (options, command = 'plan -out=p') =>
  runHeal({ ...options, command, settings: { ...REVIEWED, ...options.settings } });

/** Applies the file that an earlier run kept, on a new machine. `edit` changes its list. */
function apply(earlier, options, edit = () => {}) {
  const { keptFile } = earlier.terraform;
  const review = JSON.parse(keptFile.archive.review);
  edit(review);
  const file = { ...keptFile, archive: { ...keptFile.archive, review: JSON.stringify(review) } };
  const settings = { ...REVIEWED, ...options.settings };
  const preflight = settings.mode === 'reviewed' && needsPreparing(review);
  const before = (world) => {
    world.terraform.planFile = file;
    options.before?.(world);
  };
  return runHeal({ ...options, command: 'apply p', settings: { ...settings, preflight }, before });
}

const foreseeing = (id, judge) => ({ playbooks: [playbook(id, judge, { foresee: () => [seen(A)] })] });
const adopting = (size) => ({
  ...{ config: { [A]: { size: 1 } }, remote: { [A]: { size } } },
  ...foreseeing('foreign', (finding) => repairOf(finding, [on('import', A)], { adopts: true })),
});
/** It warns ahead, and after the error is unsure of its sole candidate. */
const colliding = (grant = A) => ({
  ...failing('collides'),
  ...foreseeing('collides', (finding) => {
    const reviewable = repairOf(finding, [{ ...deleteGrant(grant), address: A }]);
    return {
      ...(finding.diagnostic ? refuse(finding, { reason: 'Unsure.', next: '' }) : warn(finding, 'It may.')),
      reviewable,
    };
  }),
});

test('the plan stage changes nothing, even what is allowed by name, and the apply makes the listed repair', async () => {
  const first = await plan({ ...orphaned(), settings: { allow: ['orphaned'] } }, 'plan -out=p -detailed-exitcode');
  expect([first.end, first.record.exitCode, first.steps, first.terraform.serial]).toEqual([
    'ok',
    2,
    ['plan on a copy'],
    1,
  ]);
  expect(await apply(first, orphaned())).toMatchObject({ end: 'healed', applies: [`apply create ${A}`] });
});

test.for([
  ['the list is empty', {}, (review) => (review.repairs = []), 'not-permitted'],
  ['it names another address', {}, ({ repairs }) => (repairs[0].address = B), 'not-permitted'],
  ['it names another playbook', {}, ({ repairs }) => (repairs[0].playbook = 'busy'), 'not-permitted'],
  ['the object is another', {}, ({ repairs }) => (repairs[0].actions[0].id = '/other'), 'not-permitted'],
  ['the list is damaged', {}, (review) => (review.schema = 2), 'plan-unusable'],
  ['state was written', { before: ({ terraform }) => terraform.serial++ }, undefined, 'plan-unusable'],
  ['the workspace is another', { directory: { origin: { ...ORIGIN, workspace: 'live' } } }, undefined, 'other-state'],
  [
    'the backend is another',
    { directory: { origin: { ...ORIGIN, backend: { type: 'http', settings: {} } } } },
    undefined,
    'other-state',
  ],
  ['the mode is safe', { settings: { mode: 'safe' } }, undefined, 'plan-unusable'],
  ['the mode is auto', { settings: { mode: 'auto' } }, undefined, 'plan-unusable'],
])('nothing is done when %s', async ([, options, edit, code]) => {
  const { end, applies, statuses } = await apply(await plan(orphaned()), { ...orphaned(), ...options }, edit);
  expect([end, applies, statuses]).toEqual([code, [], []]);
});

test('an entry for which no playbook finds a repair is not carried out', async () => {
  const options = { ...orphaned(), config: { [A]: { size: 1 }, [B]: {} }, state: { [A]: { size: 1 }, [B]: {} } };
  const addBystander = ({ repairs }) => repairs.push({ ...repairs[0], address: B, actions: [on('forget', B)] });
  const { steps } = await apply(await plan(options), options, addBystander);
  expect(steps.filter((step) => step.startsWith('state rm'))).toEqual([`state rm ${A}`]);
});

test('a reviewed import may overwrite what the reviewer saw, and nothing else', async () => {
  const first = await plan(adopting(7));
  expect(first.record.review).toMatchObject({ isAgainstCopy: true, repairs: [{ wouldChange: ['size: 7 -> 1'] }] });
  expect(await apply(first, adopting(7))).toMatchObject({ end: 'healed', applies: [`apply import ${A}`] });
  expect(await apply(first, adopting(8))).toMatchObject({ end: 'beyond-approval', applies: [] });
});

test('a conditional repair is made after its failure, and only under reviewed', async () => {
  const first = await plan(colliding());
  expect(first.record.review).toMatchObject({ isAgainstCopy: false, repairs: [{ isConditional: true }] });
  expect(await apply(first, colliding())).toMatchObject({ end: 'healed', statuses: ['done'] });
  expect(await apply(first, { ...colliding(), fails: {} })).toMatchObject({ end: 'ok', statuses: [] });
  expect(await apply(first, colliding(B))).toMatchObject({ end: 'refused', statuses: [] });
  expect(await apply(first, { ...colliding(), settings: { mode: 'auto' } })).toMatchObject({
    end: 'refused',
    statuses: [],
  });
  expect(await apply(first, colliding(), ({ state }) => state.serial++)).toMatchObject({
    end: 'plan-unusable',
    statuses: [],
  });
});

test("a sure failure with no repair fails the plan stage, and takes terraform's file away", async () => {
  const options = { ...failing(), ...foreseeing('doomed', (finding) => refuse(finding, { reason: 'No.', next: '' })) };
  const { end, terraform } = await plan(options);
  expect([end, terraform.kept, terraform.discarded]).toEqual(['refused', [], ['plan.tfplan']]);
});

test.for([
  ['the plan with the repairs fails', { planFails: ({ stateCopy }) => stateCopy && 'strange' }, ['plan.tfplan']],
  ['the run is cancelled', { onEvent: (_, { interrupt }) => interrupt() }, ['plan.tfplan']],
  ['terraform itself fails, and leaves what it would', { planFails: () => 'strange' }, []],
])('no plan without its list is left where %s', async ([, options, discarded]) => {
  const { record, terraform } = await plan({ ...adopting(7), ...options });
  expect([record.exitCode, terraform.kept, terraform.discarded]).toEqual([1, [], discarded]);
});

test('a listed repair that cannot be checked again ends red, and one that is no longer needed does not', async () => {
  const seeing = (...sights) => ({
    ...{ config: { [A]: { parameter_values: 'x' } }, state: { [A]: { parameter_values: 'x' } } },
    playbooks: [playbook('broken', () => [on('redeploy', A)], { foresee: () => sights, examine: () => sights })],
  });
  const first = await plan(seeing(seen(A)));
  expect((await apply(first, seeing({ address: A, unchecked: '503' }))).end).toBe('not-healthy');
  expect((await apply(first, seeing())).end).toBe('ok');
});

test('a plan that fails until Azure is changed is not listed', async () => {
  const { end, steps } = await plan({ ...failing(), planFails: [{ summary: 'unregistered', address: A }] });
  expect([end, steps]).toEqual(['forbidden', []]);
});

test('a wait of the plan stage is not listed', async () => {
  const { record, steps } = await plan({ ...failing(), planFails: ['busy'] });
  expect([record.exitCode, record.review.repairs, steps]).toEqual([0, [], ['wait', 'plan']]);
});

test('an import that only an error showed is in the follow-up plan, and investigated again there', async () => {
  const options = { config: { [A]: { size: 1 } }, remote: { [A]: { size: 7 } } };
  const stopped = await apply(await plan(options), {
    ...options,
    ...failing('foreign'),
    settings: { planOut: 'next' },
  });
  expect([stopped.end, stopped.terraform.kept]).toEqual(['not-permitted', [{ path: 'next', changes: `import ${A}` }]]);
  expect(await apply(stopped, options)).toMatchObject({ end: 'healed', applies: [`apply import ${A}`] });

  const forge = ({ repairs: [entry] }) =>
    Object.assign(entry, {
      playbook: 'collides',
      actions: [deleteGrant(A)],
      error: { ...entry.error, summary: 'collides' },
    });
  expect(await apply(stopped, options, forge)).toMatchObject({ applies: [], statuses: [] });
});

test('the error that a kept plan holds is masked', async () => {
  const options = { config: { [A]: { size: 1 } }, remote: { [A]: { size: 7 } } };
  const error = 'foreign Server=db;Password=hunter2;';
  const recognise = ({ summary }) => summary.startsWith('foreign') && { cause: 'It exists.', facts: {} };
  options.playbooks = [{ ...PLAYBOOKS.find(({ id }) => id === 'foreign'), recognise }];
  const stopped = await apply(await plan(options), { ...options, ...failing(error), settings: { planOut: 'next' } });
  let kept;
  expect(await apply(stopped, options, (review) => (kept = JSON.stringify(review)))).toMatchObject({ end: 'healed' });
  expect(kept).toContain('Password=***;');
  expect(kept).not.toContain('hunter2');
});

test('no plan is kept that would pass over a failed update', async () => {
  const { record, terraform } = await runHeal({
    ...{ config: { [A]: { size: 2 } }, state: { [A]: { size: 1 } }, settings: { mode: 'safe', planOut: 'next' } },
    fails: { [A]: [{ summary: 'collides', leaves: 'hidden' }] },
  });
  expect([terraform.kept, record.stop.next]).toEqual([[], expect.stringContaining('could not be saved')]);
  // An earlier run may have left one there.
  expect(terraform.discarded).toEqual(['next']);
});

test('the page shows of a conditional repair only what it adds to a certain one', async () => {
  const { terraform } = await plan(orphaned());
  const review = parseReview(terraform.keptFile.archive.review);
  const [certain] = review.repairs;
  const conditional = (...more) => ({ ...certain, isConditional: true, actions: [...certain.actions, ...more] });
  const { repairs } = toPage({ ...review, repairs: [certain, conditional(), conditional({ kind: 'replan' })] }, 'p');
  expect(repairs.map(({ isConditional, steps }) => [isConditional, steps.length])).toEqual([
    [false, 1],
    [true, 1],
  ]);
});

test('a list that is not whole names what is wrong with it', () => {
  expect(() => parseReview('{"schema":1}')).toThrow('damaged');
});

const PLACEHOLDER = 'aaaaaaaa-0000-4000-8000-0123456789ab';
const standIns = [{ address: A, attribute: 'identity', before: [], fields: { principal_id: PLACEHOLDER } }];
const identity = (type, id) => ({ identity: [{ type, principal_id: id }] });
const twoSteps = {
  resource_changes: [
    planned('update', A, { before: identity('', PLACEHOLDER), after: identity('SystemAssigned', PLACEHOLDER) }),
    planned('create', B, { after: { who: `id ${PLACEHOLDER}`, loud: PLACEHOLDER.toUpperCase() } }),
  ],
};

test('a placeholder stands for the id that this run gave its owner, and for no other', () => {
  const state = toState({ [A]: identity('SystemAssigned', 'real-id') });
  const [owner, user] = fillPlaceholders(twoSteps, standIns, state, () => false).resource_changes;
  expect(owner.change).toMatchObject({
    before: { identity: [] },
    after_unknown: { identity: [{ principal_id: true }] },
  });
  expect(user.change.after.who).toBe(`id ${PLACEHOLDER}`);
  expect(fillPlaceholders(twoSteps, standIns, state, () => true).resource_changes[1].change.after).toEqual({
    who: 'id real-id',
    loud: 'REAL-ID',
  });
});

test('a check sees a placeholder as unknown', () => {
  expect(hidePlaceholders(twoSteps, standIns).resource_changes[1].change.after_unknown).toMatchObject({
    who: true,
    loud: true,
  });
});
