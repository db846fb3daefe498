import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { A, B, C, failing, orphaned, runHeal } from '../support/engine.js';
import { deleteGrant, on, playbook, seen } from '../support/fake-playbooks.js';

const DELETE = 'perform delete-role-assignment';
const REPLAN = 'plan -refresh=false';

test('a delete in Azure comes after the plan and the journal, and just before the apply', async () => {
  let onDisk;
  const before = ({ azure, journal }) => (azure.onPerform = () => (onDisk = journal.store.list().records[0].changes));
  const { end, steps, statuses } = await runHeal({ ...failing('collides'), before });
  expect(steps).toEqual([REPLAN, 'journal', DELETE, `apply create ${A}`]);
  expect(onDisk).toMatchObject([{ status: 'intended', identity: 'the pipeline' }]);
  expect([end, statuses]).toEqual(['healed', ['done']]);
});

test('nothing is deleted for a plan that the approval refuses', async () => {
  const onEvent = (_, { terraform }) =>
    Object.assign(terraform, { config: { [A]: { size: 1 }, [B]: {} }, dependsOn: { [A]: [B] } });
  const { end, steps } = await runHeal({ ...failing('collides'), onEvent });
  expect([end, steps]).toEqual(['beyond-approval', [REPLAN]]);
});

test('nothing is deleted when the journal cannot be written', async () => {
  const before = ({ home }) => writeFileSync(join(home, 'runs'), '');
  const { end, steps } = await runHeal({ ...failing('collides'), before });
  expect([end, steps]).toEqual(['journal-unwritable', [REPLAN]]);
});

test('an interrupt between the journal and the delete withdraws the change', async () => {
  const onEvent = ({ type }, { interrupt }) => type === 'changing' && interrupt();
  const { end, steps, statuses } = await runHeal({ ...failing('collides'), onEvent });
  expect([end, steps, statuses]).toEqual(['interrupted', [REPLAN, 'journal'], ['superseded']]);
});

test('what unblocks comes before the plan, and once for all the errors that need it', async () => {
  const fails = { [A]: ['unregistered'], [B]: ['unregistered'] };
  const { steps } = await runHeal({ config: { [A]: {}, [B]: {} }, fails });
  expect(steps).toEqual(['journal', 'perform register-provider', REPLAN, `apply create ${A}, create ${B}`]);
});

test('an agreed action that never ran stops the heal', async () => {
  const playbooks = [playbook('collides', () => [deleteGrant(B)])];
  const { end, steps, record } = await runHeal({ ...failing('collides'), playbooks });
  expect([end, record.exitCode]).toEqual(['repair-not-run', 1]);
  expect(steps).not.toContain(DELETE);
});

test('state is edited after its backup, and before the plan that is applied', async () => {
  const { end, steps, journal, record } = await runHeal(orphaned());
  expect([end, steps]).toEqual(['healed', ['journal', `state rm ${A}`, 'plan', `apply create ${A}`]]);
  expect(journal.store.readBackup(record.id, record.changes[0].backup)).toContain(A);
});

test('state is not edited if somebody wrote it since the evidence was read', async () => {
  const onEvent = ({ type }, { terraform }) => type === 'findings' && terraform.serial++;
  const { end, steps } = await runHeal({ ...orphaned(), onEvent });
  expect([end, steps]).toEqual(['state-changed', []]);
});

test('an edit that state does not show stops the heal', async () => {
  const before = ({ terraform }) => (terraform.removeFromState = async () => {});
  const { end, applies } = await runHeal({ ...orphaned(), before });
  expect([end, applies]).toEqual(['state-changed', []]);
});

test('edits of state may not bring about a delete, even under -auto-approve', async () => {
  const patch = on('patch-state', A, { attribute: 'name', value: 'other' });
  const { end, applies, terraform } = await runHeal({
    ...{ config: { [A]: { name: 'a' } }, state: { [A]: { name: 'a' } }, planFails: ['odd'] },
    playbooks: [playbook('odd', () => [patch])],
  });
  expect([end, applies, terraform.resources[A].name]).toEqual(['beyond-approval', [], 'a']);
});

test('an import is journalled, and carried out by the apply', async () => {
  const { end, steps, statuses } = await runHeal({ ...failing('exists'), remote: { [A]: { size: 2 } } });
  expect([end, steps, statuses]).toEqual(['healed', [REPLAN, 'journal', `apply import ${A}`], ['done']]);
});

test('an import that the failed apply never reached is withdrawn, and made by the next', async () => {
  const { end, statuses } = await runHeal({
    ...{ config: { [B]: {}, [A]: {} }, fails: { [A]: ['exists'], [B]: ['busy', 'busy'] } },
    duringWait: ({ terraform }) => (terraform.dependsOn[A] = [B]),
  });
  expect([end, statuses]).toEqual(['healed', ['superseded', 'done']]);
});

test("where a temporary copy's plan may not be applied, the import is pushed into state", async () => {
  const { end, steps } = await runHeal({ ...failing('exists'), directory: { isTemporaryCopyFaithful: () => false } });
  expect([end, steps]).toEqual(['healed', [`${REPLAN} -target=${A}`, 'journal', 'push', REPLAN, `apply update ${A}`]]);
});

test('an import that would replace the object gives way to its fallback, which needs its own consent', async () => {
  const otherwise = { actions: [deleteGrant(A)], warning: 'It is deleted.' };
  const run = (answers) =>
    runHeal({
      ...{ ...failing('exists'), config: { [A]: { name: 'a' } }, settings: { mode: 'ask' }, answers },
      playbooks: [playbook('exists', () => [on('import', A, { otherwise })])],
    });
  expect((await run([[0], [0]])).steps.slice(-2)).toEqual([DELETE, `apply create ${A}`]);
  expect(await run([[0], []])).toMatchObject({ end: 'declined', steps: [REPLAN] });
});

test('replan makes a new plan where a wait would apply the approved file again', async () => {
  const run = (error) => runHeal({ ...failing(error), command: 'apply plan.tfplan' });
  expect((await run('busy')).steps).toEqual(['wait', `apply create ${A}`]);
  expect(await run('inconsistent')).toMatchObject({ end: 'healed', steps: [REPLAN, `apply create ${A}`] });
});

test('replan is tried once, and its plan passes the approval rules', async () => {
  const twice = await runHeal(failing('inconsistent', 'inconsistent'));
  expect([twice.end, twice.applies.length]).toEqual(['repeated-error', 1]);
  const before = ({ terraform }) => (terraform.config[A].size = 2);
  const other = await runHeal({ ...failing('inconsistent'), command: 'apply plan.tfplan', before });
  expect([other.end, other.applies]).toEqual(['beyond-approval', []]);
});

const halfMade = { ...failing({ summary: 'busy', leaves: 'tainted' }), remote: { [A]: { size: 0 } } };
const untainting = playbook('half', ({ address }) => [on('untaint', address)], {
  examine: (suspects) => suspects.filter(({ isHalfMade }) => isHalfMade).map(({ address }) => seen(address)),
});

test('a half-made object is untainted, refreshed and updated, and never deleted', async () => {
  const { end, steps } = await runHeal({ ...halfMade, playbooks: [untainting] });
  expect([end, steps]).toEqual([
    'healed',
    ['wait', REPLAN, 'journal', 'push', `plan -target=${A}`, `apply update ${A}`],
  ]);
});

test('untaint needs permission, and without it the object is not replaced either', async () => {
  const unasked = await runHeal({ ...halfMade, playbooks: [untainting], settings: { mode: 'safe' } });
  expect([unasked.end, unasked.applies, unasked.terraform.resources[A].isTainted]).toEqual(['not-permitted', [], true]);
  expect(await runHeal(halfMade)).toMatchObject({ end: 'beyond-approval', applies: [] });
});

test('an error that no playbook knows does not keep another address from being untainted', async () => {
  const [config, fails] = [
    { [A]: { size: 1 }, [B]: {} },
    { ...halfMade.fails, [B]: ['strange'] },
  ];
  const { end, terraform } = await runHeal({ ...halfMade, config, fails, playbooks: [untainting] });
  expect([end, terraform.resources[A].isTainted]).toEqual(['unknown-error', undefined]);
});

test('a repair with no action gets one retry', async () => {
  const { end, applies } = await runHeal({
    ...failing('idle', 'idle', 'idle'),
    playbooks: [playbook('idle', () => [])],
  });
  expect([end, applies.length]).toEqual(['repeated-error', 1]);
});

test('a stop does not taint the object again', async () => {
  const fails = { [A]: [...halfMade.fails[A], 'strange'] };
  const { end, terraform } = await runHeal({ ...halfMade, fails, playbooks: [untainting] });
  expect([end, terraform.resources[A].isTainted]).toEqual(['unknown-error', undefined]);
});

const twoSteps = {
  ...{ config: { [A]: { size: 2 }, [C]: {} }, state: { [A]: { size: 1 } } },
  planFails: ({ targets }, { resources }) => !targets && resources[A].size === 1 && 'early',
  playbooks: [playbook('early', () => [{ kind: 'apply-first', targets: [A] }])],
};

test('a first step is applied before the rest is planned', async () => {
  expect(await runHeal(twoSteps)).toMatchObject({ end: 'healed', applies: [`apply update ${A}`, `apply create ${C}`] });
});

test('a person is asked for the first step, and again for the rest', async () => {
  const { questions } = await runHeal({ ...twoSteps, command: 'apply', answers: [true, true] });
  expect(questions).toEqual([{ question: 'Apply this first step?' }, { question: 'Apply this plan?' }]);
});

test('plan keeps a first step for review, and does not apply it', async () => {
  const { end, applies, terraform } = await runHeal({ ...twoSteps, command: 'plan' });
  expect([end, applies, terraform.kept]).toMatchObject(['two-applies', [], [{ changes: `update ${A}` }]]);
});

test('where state is encrypted, plan keeps no first step unasked, since a plan file holds state decrypted', async () => {
  const directory = { mayEncryptState: () => true };
  const { record, terraform } = await runHeal({ ...twoSteps, command: 'plan', directory });
  expect([terraform.kept, record.stop.commands]).toEqual([[], [`terraform apply -target=${A}`, 'tf plan']]);
});
