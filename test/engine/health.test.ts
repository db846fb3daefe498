import { expect, test } from 'vitest';
import { UNSAVED_STATE } from '../../src/errors/vetoes.js';
import { refuse, warn } from '../../src/playbook-api/playbook.js';
import { UserError } from '../../src/support/errors.js';
import { Stop } from '../../src/support/stop.js';
import { A, B, failing, runHeal } from '../support/engine.js';
import { on, playbook, repairOf, seen, wait } from '../support/fake-playbooks.js';
import { idOf } from '../support/fake-terraform.js';

const settled = { config: { [A]: { parameter_values: 'x' } }, state: { [A]: { parameter_values: 'x' } } };
const examining = (examine, judge = () => []) => ({ playbooks: [playbook('broken', judge, { examine })] });
const redeploying = (times) =>
  examining(
    () => (times-- > 0 ? [seen(A)] : []),
    () => [on('redeploy', A)],
  );

test('what Azure shows as broken after a success is mended', async () => {
  const { end, applies } = await runHeal({ ...settled, ...redeploying(1), command: 'apply -auto-approve' });
  expect([end, applies]).toEqual(['healed', [`apply update ${A}`]]);
});

test('what is still broken after its repair ends red', async () => {
  const { end, applies } = await runHeal({ ...settled, ...redeploying(Infinity) });
  expect([end, applies.length]).toEqual(['repeated-error', 1]);
});

test('nothing is mended while an unsaved state lies in the directory', async () => {
  const directory = { findUnsavedState: () => UNSAVED_STATE };
  expect(await runHeal({ ...settled, ...redeploying(1), directory })).toMatchObject({
    end: 'state-not-saved',
    steps: [],
  });
});

test('a refusal turns a success red, and a warning does not', async () => {
  const run = (judge) => runHeal({ ...settled, ...examining(() => [seen(A)], judge) });
  expect((await run((finding) => refuse(finding, { reason: 'No.', next: 'Look.' }))).record.exitCode).toBe(1);
  expect((await run((finding) => warn(finding, 'Odd.'))).record).toMatchObject({
    exitCode: 0,
    findings: [{ verdict: 'warning' }],
  });
});

test.for([
  { command: 'apply -auto-approve -refresh-only' },
  { command: 'plan -destroy' },
  { command: 'init' },
  { settings: { deny: ['broken'] } },
  { settings: { deny: [`broken:${A}`] } },
])('health is not checked with %j', async (options) => {
  expect(await runHeal({ ...settled, ...redeploying(1), ...options })).toMatchObject({ end: 'ok', steps: [] });
});

test('a success stays one when state cannot be read for the check', async () => {
  const before = ({ terraform }) => (terraform.pullState = () => Promise.reject(new UserError('no backend')));
  expect((await runHeal({ ...settled, ...redeploying(1), before })).end).toBe('ok');
});

const throwStop = (code) => () => {
  throw new Stop({ code, reason: 'No.', next: 'Look.' });
};
const beside = ({ playbooks }, examine) => ({ playbooks: [playbook('other', () => [], { examine }), ...playbooks] });

test.for(['cannot-repeat', 'other-state', 'too-large'])(
  'the stop %s leaves a success alone only while nothing is known to be broken',
  async (code) => {
    const endOf = async (options) => (await runHeal({ ...settled, ...options, command: 'apply -auto-approve' })).end;
    expect(await endOf(examining(throwStop(code)))).toBe('ok');
    expect(await endOf(beside(redeploying(1), throwStop(code)))).toBe(code === 'too-large' ? 'healed' : code);
    expect(await endOf(examining(() => [seen(A)], throwStop(code)))).toBe(code);
  },
);

test('a playbook that tries to change state turns a success red', async () => {
  const examine = async (_, evidence) => void ((await evidence.state()).get(A).isTainted = true);
  const { record } = await runHeal({ ...settled, ...examining(examine) });
  expect([record.exitCode, record.stop.reason]).toEqual([1, expect.stringContaining('broken tried to change state')]);
});

test('a success stays one when the deadline ends the check', async () => {
  let interrupt;
  const examine = () => new Promise(() => interrupt('deadline'));
  const before = (world) => ({ interrupt } = world);
  expect((await runHeal({ ...settled, ...examining(examine), before })).record.exitCode).toBe(0);
});

test.for([
  [{ command: 'apply -auto-approve' }, [A, B]],
  [{ command: `apply -auto-approve -target=${A}` }, [A]],
  [{ command: `apply -auto-approve -exclude=${A}` }, [B]],
  [{ command: 'apply -auto-approve -target-file=list' }, []],
  [{ command: 'apply plan.tfplan', planTargets: [B] }, [B]],
  [{ command: 'plan' }, []],
])('with %j the command answers for %j', async ([options, expected]) => {
  let targeted;
  const examine = (suspects) => void (targeted = suspects.filter(({ isTargeted }) => isTargeted));
  const resources = { [A]: {}, [B]: {} };
  await runHeal({ config: resources, state: resources, ...examining(examine), ...options });
  expect(targeted.map(({ address }) => address)).toEqual(expected);
});

test('a heal that Azure does not show ends red', async () => {
  const expectation = { kind: 'application-succeeded', id: idOf(A) };
  const playbooks = [playbook('busy', (finding) => repairOf(finding, [wait()], { expect: [expectation] }))];
  expect((await runHeal({ ...failing('busy', 'busy'), playbooks })).end).toBe('healed');
  const application = { status: 'found', value: { provisioningState: 'Failed' } };
  expect((await runHeal({ ...failing('busy'), playbooks, azure: { application } })).end).toBe('not-healthy');
});

test('a heal that Azure cannot confirm says so', async () => {
  const { said } = await runHeal({ ...failing('busy'), ...examining(() => [{ address: A, unchecked: '403' }]) });
  expect(said).toContain(`could not confirm it:\n${A}: 403`);
});

const noted = async (examine, more) => {
  const playbooks = [playbook('noting', () => [], { note: () => idOf(A), examine })];
  const update = { config: { [A]: { size: 2 } }, playbooks };
  const { home } = await runHeal({ ...update, state: { [A]: { size: 1 } }, fails: { [A]: ['strange'] } });
  return runHeal({ ...update, state: { [A]: { size: 2 } }, home, ...more });
};

test('the note of a failed update outlives the run for as long as Azure cannot be asked', async () => {
  let isNoted;
  const { notes } = await noted((_, { run }) => {
    isNoted = run.isNoted(idOf(A));
    return [{ address: A, unchecked: '403' }];
  });
  expect([isNoted, notes.read().length]).toEqual([true, 1]);
});

test('the note goes once Azure shows nothing wrong, or the update is applied', async () => {
  expect((await noted(() => [])).notes.read()).toEqual([]);
  expect((await noted(() => [], { state: { [A]: { size: 1 } } })).notes.read()).toEqual([]);
});

test('the note stays when the playbook that would check it is denied', async () => {
  expect((await noted(() => [], { settings: { deny: ['noting'] } })).notes.read()).toHaveLength(1);
});

test('the note stays when the playbook that would check it throws', async () => {
  expect((await noted(() => JSON.parse('{'))).notes.read()).toHaveLength(1);
});

test('a heal says so when the playbook that would confirm it throws', async () => {
  const { said } = await runHeal({ ...failing('busy'), ...examining(() => JSON.parse('{')) });
  expect(said).toContain('could not confirm it:\nbroken: The playbook failed');
});

test('a failure is examined once, even by a playbook that lays it at another address', async () => {
  let looks = 0;
  const examine = ([{ error }]) => (error && ++looks < 5 ? [seen(B)] : []);
  const { end } = await runHeal({ ...failing('busy'), ...examining(examine, () => [{ kind: 'replan' }]) });
  expect([end, looks]).toEqual(['healed', 1]);
});
