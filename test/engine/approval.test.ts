import { expect, test } from 'vitest';
import { A, B, failing, orphaned, runHeal } from '../support/engine.js';
import { ORIGIN } from '../support/fake-terraform.js';

const SAVED = 'apply plan.tfplan';
const addB = ({ terraform }) => (terraform.config[B] = {});
// The first apply creates B, so the plan file is stale and tf must plan again.
const halfApplied = { config: { [A]: { size: 1 }, [B]: {} }, fails: { [A]: ['busy'] }, command: SAVED };

test('what remains of a saved plan is applied without a question', async () => {
  expect(await runHeal({ ...halfApplied, answers: [] })).toMatchObject({
    end: 'healed',
    applies: [`apply create ${A}`],
  });
});

test.for([
  ['another value', (terraform) => (terraform.config[A].size = 2), 'beyond-approval'],
  ['a dropped create', (terraform) => delete terraform.config[A], 'beyond-approval'],
  ['an edited file', (terraform) => terraform.sources.set('main.tf', 'new'), 'configuration-changed'],
  ['another workspace', (terraform) => (terraform.origin = { ...ORIGIN, workspace: 'live' }), 'other-state'],
  ["somebody's write to state", (terraform) => terraform.serial++, 'state-changed'],
])('after %s, nothing more of a saved plan is applied', async ([, change, end]) => {
  const duringWait = ({ terraform }) => change(terraform);
  expect(await runHeal({ ...halfApplied, duringWait, answers: [] })).toMatchObject({ end, applies: [] });
});

test('a plan file for another workspace than the directory is not healed', async () => {
  const directory = { origin: { ...ORIGIN, workspace: 'live' } };
  expect(await runHeal({ ...halfApplied, directory })).toMatchObject({ end: 'other-state', steps: [] });
});

test.for([
  [Object.assign(new Error('ENOENT'), { code: 'ENOENT' }), 'there is no such file'],
  [new Error('it is encrypted'), 'it is encrypted'],
])('a plan file that cannot be read stops the heal: %s', async ([error, why]) => {
  const before = ({ terraform }) => (terraform.openPlanFile = () => Promise.reject(error));
  const { record } = await runHeal({ ...halfApplied, before });
  expect(record.stop).toMatchObject({ code: 'plan-unusable', reason: expect.stringContaining(why) });
});

test('-auto-approve does not cover files edited during the run', async () => {
  const directory = { listEditedFiles: () => ['main.tf'] };
  expect(await runHeal({ ...failing('busy'), directory })).toMatchObject({ end: 'configuration-changed', applies: [] });
});

test('a person is shown what remains, and asked once however many retries follow', async () => {
  const { end, terraform } = await runHeal({ ...failing('busy', 'busy'), command: 'apply', answers: [true] });
  expect([end, terraform.printed]).toEqual(['healed', [`create ${A}`]]);
});

test('a person is told what is new in the plan, and may approve it', async () => {
  const { end, said } = await runHeal({ ...failing('busy'), command: 'apply', answers: [true], duringWait: addB });
  expect([end, said]).toEqual(['healed', expect.stringContaining(`${B} would be created`)]);
});

test.for([
  [false, 'declined'],
  [undefined, 'interrupted'],
])('an answer of %s applies nothing', async ([answer, end]) => {
  expect(await runHeal({ ...failing('busy'), command: 'apply', answers: [answer] })).toMatchObject({
    end,
    applies: [],
  });
});

test('with nobody to approve what remains, tf does not even wait', async () => {
  const { end, steps, record } = await runHeal({ ...failing('busy'), command: 'apply' });
  expect([end, steps, record.outcome]).toEqual(['no-terminal', [], 'needs-approval']);
});

test('--heal-plan-out keeps the plan that needs approval', async () => {
  const settings = { planOut: 'next.tfplan' };
  const { end, applies, terraform, record } = await runHeal({ ...failing('busy'), command: 'apply', settings });
  expect([end, applies, terraform.kept]).toEqual([
    'no-terminal',
    [],
    [{ path: 'next.tfplan', changes: `create ${A}` }],
  ]);
  expect(record.stop.commands).toContain('tf apply next.tfplan');
});

test('a kept plan that needs a repair lists it', async () => {
  const onEvent = (_, { terraform }) => (terraform.config[A].size = 2);
  const settings = { planOut: 'next.tfplan' };
  const { record, steps } = await runHeal({ ...halfApplied, fails: { [A]: ['collides'] }, onEvent, settings });
  expect(record.stop.commands).toEqual(['tf show next.tfplan', 'tf apply --heal=reviewed next.tfplan']);
  expect(record.review.repairs).toMatchObject([{ playbook: 'collides', address: A, isConditional: true }]);
  expect(steps).not.toContain('journal');
});

test('a plan that cannot be kept is not offered', async () => {
  const before = ({ terraform }) => (terraform.keepPlan = () => JSON.parse('{'));
  const { record } = await runHeal({ ...failing('busy'), duringWait: addB, before, settings: { planOut: 'next' } });
  expect(record.stop).toMatchObject({ commands: [], next: expect.stringContaining('could not be saved') });
});

test('--heal-allow does not cover overwriting an adopted object, and a yes to the diff does', async () => {
  const adopting = { ...failing('foreign'), remote: { [A]: { size: 7 } }, settings: { allow: ['foreign'] } };
  const { record, applies } = await runHeal(adopting);
  expect([record.stop.details[1], applies]).toEqual(['  size: 7 -> 1', []]);
  expect(await runHeal({ ...adopting, answers: [true] })).toMatchObject({ end: 'healed' });
});

test('-auto-approve covers a delete that was due before the repair', async () => {
  const { applies } = await runHeal({ ...orphaned(), state: { [A]: { size: 1 }, [B]: {} } });
  expect(applies).toEqual([`apply create ${A}, delete ${B}`]);
});
