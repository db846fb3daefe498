import { expect, test } from 'vitest';
import { A, B, failing, orphaned, runHeal } from '../support/engine.js';
import { playbook } from '../support/fake-playbooks.js';

const two = (a, b) => ({ config: { [A]: {}, [B]: { name: 'b' } }, fails: { [A]: a, [B]: b } });

test('a success is left as it is, and is not journalled', async () => {
  const { record, steps, journal } = await runHeal(failing());
  expect(record).toMatchObject({ outcome: 'ok', exitCode: 0 });
  expect([steps, journal.store.list().records]).toEqual([[], []]);
});

test('an error that no playbook knows costs nothing, and tf adds nothing to it', async () => {
  const { record, log } = await runHeal(failing('strange'));
  expect(record).toMatchObject({ outcome: 'failed', exitCode: 1 });
  expect([record.stop, log]).toEqual([undefined, []]);
});

test('a retry applies only what remains, at the cost of one plan without a refresh and two pulls', async () => {
  const { record, log } = await runHeal(two([], ['busy']));
  expect(record).toMatchObject({ outcome: 'healed', exitCode: 0, attempts: 2 });
  expect(log).toEqual(['pull', 'wait', 'plan -refresh=false', `apply create ${B}`, 'pull']);
});

test('a failure while planning is retried with a full refresh', async () => {
  const { end, steps } = await runHeal({ ...failing(), planFails: ['busy', 'busy'] });
  expect(end).toBe('healed');
  expect(steps).toEqual(['wait', 'plan', 'show errors', 'wait', 'plan', `apply create ${A}`]);
});

test('a backend out of reach is waited for, but only if the command never began', async () => {
  const before = ({ terraform }) => {
    terraform.pullState = () => {
      delete terraform.pullState;
      return Promise.reject(new Error('no backend'));
    };
  };
  expect((await runHeal({ ...failing(), planFails: ['busy'], before })).steps).toEqual([
    'wait',
    'plan',
    `apply create ${A}`,
  ]);
  const begun = await runHeal({ ...failing('busy'), before });
  expect([begun.end, begun.steps]).toEqual(['unexpected-error', []]);
  expect(begun.record.stop.reason).toContain('no backend');
});

test('an unknown error on the retry stops the heal', async () => {
  expect((await runHeal(failing('busy', 'strange'))).end).toBe('unknown-error');
});

test('a wait goes ahead once beside an unknown error', async () => {
  expect((await runHeal(two(['busy'], ['strange']))).end).toBe('healed');
  const { end, applies, record } = await runHeal(two(['busy', 'busy'], ['strange', 'strange']));
  expect([end, applies.length, record.stop.details]).toEqual(['unknown-error', 2, [`${B}: strange`]]);
  expect(applies[1]).toBe(`apply create ${A}`);
});

test('nothing is changed beside an unknown error in a plan', async () => {
  const planFails = [
    [
      { summary: 'orphaned', address: A },
      { summary: 'strange', address: B },
    ],
  ];
  const { end, steps } = await runHeal({ ...two([], []), state: { [A]: {} }, planFails });
  expect([end, steps]).toEqual(['unknown-error', []]);
});

test('a repair is not made twice for the same error', async () => {
  const { end, steps } = await runHeal(failing('unregistered', 'unregistered'));
  expect(end).toBe('repeated-error');
  expect(steps.filter((step) => step.startsWith('perform'))).toHaveLength(1);
});

test.for([
  ['Failed to save state', 'state-not-saved'],
  ['Plugin did not respond', 'crashed'],
  ['Error when invoking action', 'action-failed'],
])('"%s" beside a known error stops the heal', async ([summary, code]) => {
  const { end, steps } = await runHeal(two(['busy'], [summary]));
  expect([end, steps]).toEqual([code, []]);
});

test('a playbook that throws on an error is passed over, and the next has its turn', async () => {
  const faulty = playbook('faulty', () => [], { recognise: () => JSON.parse('{') });
  const { end, said } = await runHeal({ ...failing('busy'), playbooks: [faulty] });
  expect([end, said]).toEqual(['healed', expect.stringContaining('faulty failed')]);
});

test.for([
  ['signal', 'interrupted'],
  ['deadline', 'deadline'],
  ['closed', 'output-closed'],
])('after a %s during a wait, nothing more is started', async ([cause, code]) => {
  const { end, steps } = await runHeal({ ...failing('busy'), duringWait: ({ interrupt }) => interrupt(cause) });
  expect([end, steps]).toEqual([code, ['wait']]);
});

test('a later run points out a repair that could not be put back', async () => {
  const onUndo = () => Promise.reject(new Error('no'));
  const { home, record } = await runHeal({ ...failing('collides', 'strange'), azure: { onUndo } });
  const { said } = await runHeal({ ...failing('strange'), home });
  expect(said).toContain(`Run ${record.id} left a repair half done`);
});

test('plan is run again after its repair, and never applies', async () => {
  const { end, steps } = await runHeal({ ...orphaned(), command: 'plan', settings: { allow: ['orphaned'] } });
  expect([end, steps]).toEqual(['healed', ['journal', `state rm ${A}`, 'rerun']]);
});

test('a credential in an error reaches neither the record, the journal nor the listener', async () => {
  const env = { ARM_CLIENT_SECRET: 'hunter2-hunter2' };
  const { record, journal, events } = await runHeal({ ...failing('busy', 'bad hunter2-hunter2'), env });
  expect(JSON.stringify([record, journal.store.list(), events])).not.toContain('hunter2');
});

test('an error that may quote a sensitive value is withheld from a report unless a plan shows the secrets', async () => {
  const reported = async (more) => {
    const planFails = [{ summary: 'bad value', file: 'main.tf' }];
    const directory = { marksValues: () => true };
    const { record } = await runHeal({ planFails, directory, settings: { report: 'report.json' }, ...more });
    return record.errors[0].summary;
  };
  expect(await reported({})).toBe('bad value');
  expect(await reported({ command: 'apply plan.tfplan' })).toBe('bad value');
  expect(await reported({ canPlan: false })).toBe('***');
});
