import { join } from 'node:path';
import typescript from 'typescript';
import { expect, test } from 'vitest';
import { checkCommand } from '../../src/engine/approval/check-command.js';
import { checkPlan } from '../../src/engine/approval/check-plan.js';
import { PlanForReview } from '../../src/engine/goals/plan-for-review.js';
import { toTasks } from '../../src/engine/run/repair-queue.js';
import { A, failing, openWorld, orphaned, runHeal } from '../support/engine.js';
import { deleteGrant, on, playbook, repairOf, seen } from '../support/fake-playbooks.js';

const repairing = (...actions) => [repairOf({ ...seen(A), playbook: 'any' }, actions)];
const RELEASE = { kind: 'release-lock', id: 'theirs' };
const PUSH = { kind: 'push-state', path: 'errored.tfstate' };

function openForReview(handover) {
  const world = openWorld({ ...orphaned(), planFails: [], backend: { lock: { id: 'theirs' } } });
  return { ...world, writer: new PlanForReview(world.run, world.writer, 'p', handover).writer };
}

const changeBackend = (action) => (world) => (world.repairQueue.agree(repairing(action)), world.writer.changeBackend());

test.for([
  ['change Azure', ({ writer }) => writer.changeAzure(toTasks(repairing(deleteGrant(A))))],
  ['edit state', ({ writer }) => writer.editState(toTasks(repairing(on('forget', A))))],
  ['push unsaved state', changeBackend(PUSH)],
  ['apply', async ({ writer, run }) => writer.apply(await checkPlan(run, await run.cache.plan({}), 'whole'))],
  ['run the command again', async ({ writer, run }) => writer.rerun(await checkCommand(run))],
])('the writer of a plan for review does not %s', async ([, write]) => {
  const world = openForReview();
  await expect(write(world)).rejects.toThrow('a plan for review changes nothing');
  expect(world.log.filter((line) => !/^(?:pull|plan)/.test(line))).toEqual([]);
});

test('it releases a lock, but not for a follow-up plan', async () => {
  const [first, followUp] = [openForReview(), openForReview({ repairs: [] })];
  await changeBackend(RELEASE)(first);
  await expect(changeBackend(RELEASE)(followUp)).rejects.toThrow('changes nothing');
  expect([first.backend.lock, followUp.backend.lock]).toEqual([undefined, { id: 'theirs' }]);
});

test('a plan against a copy of state cannot become a checked plan', async () => {
  const { run } = openWorld(failing());
  const saved = await run.cache.plan({ stateCopy: (await run.cache.state()).toCopy() });
  await expect(checkPlan(run, saved, 'whole')).rejects.toThrow('never applied');
});

test('nor can a plan that was made without the lock', async () => {
  const { run } = openWorld(failing());
  run.history.record([{ kind: 'lock-met', stoppedRun: {} }]);
  await expect(checkPlan(run, await run.cache.plan({}), 'whole')).rejects.toThrow('never applied');
});

test('after a stop has put state back, the cache has that state', async () => {
  const { statuses, cache, terraform } = await runHeal({ ...orphaned(), fails: { [A]: ['strange'] } });
  const state = await cache.state();
  expect([statuses, state.serial, state.get(A)?.id]).toEqual([['undone'], terraform.serial, terraform.resources[A].id]);
});

test('an untaint that the backend refused is not in the history, so the stop still warns of the half-made object', async () => {
  const examine = (suspects) => suspects.filter(({ isHalfMade }) => isHalfMade).map(({ address }) => seen(address));
  const { record, history } = await runHeal({
    ...failing({ summary: 'busy', leaves: 'tainted' }),
    playbooks: [playbook('half', ({ address }) => [on('untaint', address)], { examine })],
    before: ({ terraform }) => (terraform.pushState = () => Promise.reject(new Error('403'))),
  });
  expect([history.of(A).isUntainted, record.stop.next]).toEqual([
    false,
    expect.stringContaining(`partly created ${A}`),
  ]);
});

test('neither an unchecked plan nor a write through the run compiles', () => {
  const file = join(import.meta.dirname, '../../src/engine/trial.ts');
  const lines = [
    "import type { SavedPlan } from '../terraform/saved-plan.js';",
    "import { checkPlan } from './approval/check-plan.js';",
    "import type { Writer } from './execute/writer/writer.js';",
    "import type { Run } from './run/run.js';",
    'declare const saved: SavedPlan, writer: Writer, run: Run;',
    "void checkPlan(run, saved, 'whole').then((checked) => writer.apply(checked));",
    'void writer.apply(saved);',
    'void writer.apply({ saved, isTargeted: false });',
    'void writer.rerun({});',
    'void run.states.pushState;',
    'void run.backend.unlock;',
    'void run.azure.find(null).then(({ connection }) => connection);',
  ];
  const options = { strict: true, module: typescript.ModuleKind.NodeNext, target: typescript.ScriptTarget.ES2023 };
  const host = typescript.createCompilerHost(options);
  const { readFile } = host;
  host.readFile = (name) => (name === file ? lines.join('\n') : readFile(name));
  const program = typescript.createProgram([file], options, host);
  const source = program.getSourceFile(file);
  const refused = program
    .getSemanticDiagnostics(source)
    .map(({ start }) => source.getLineAndCharacterOfPosition(start).line);
  expect(refused.map((line) => lines[line])).toEqual(lines.slice(6));
});
