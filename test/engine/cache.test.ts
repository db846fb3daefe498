import { expect, test } from 'vitest';
import { A, B, failing, openWorld, runHeal } from '../support/engine.js';
import { playbook, wait } from '../support/fake-playbooks.js';

const count = (log, word) => log.filter((line) => line.startsWith(word)).length;
const reading = (read) => ({ playbooks: [playbook('busy', async (_, evidence) => (await read(evidence), [wait()]))] });

test.for([
  ['retried', 1, 1],
  ['azure-changed', 1, 1],
  ['waited', 1, 2],
  ['state-written', 2, 2],
])('asking again after "%s" makes %i pulls and %i plans in all', async ([kind, pulls, plans]) => {
  const { views, ledger, log } = openWorld(failing());
  const look = () => Promise.all([views.state(), views.state(), views.plan({}), views.plan({})]);
  await look();
  ledger.append([{ kind }]);
  await look();
  expect([count(log, 'pull'), count(log, 'plan')]).toEqual([pulls, plans]);
});

test('a plan that failed is made again only after a change in Azure', async () => {
  const { views, ledger } = openWorld({ planFails: ['unregistered'] });
  const exitCode = async () => (await views.tryPlan()).result.exitCode;
  expect([await exitCode(), await exitCode()]).toEqual([1, 1]);
  ledger.append([{ kind: 'azure-changed' }]);
  expect(await exitCode()).toBe(0);
});

test("playbooks read the file of the user's own plan -out, and cost no second plan", async () => {
  const options = { ...failing(), planFails: ['busy'], ...reading((evidence) => evidence.plan()) };
  expect(count((await runHeal({ ...options, command: 'plan -out=file' })).log, 'plan')).toBe(0);
  expect(count((await runHeal({ ...options, command: 'plan' })).log, 'plan')).toBe(1);
});

test("each round gets Azure's answers afresh", async () => {
  const { azure } = await runHeal({ ...failing('busy', 'busy'), ...reading((evidence) => evidence.azure(A)) });
  expect(new Set(azure.versions).size).toBe(2);
});

test('a playbook learns what this run did, and what failed earlier', async () => {
  const rounds = [];
  const read = ({ run }) =>
    rounds.push([[...run.destroyedIds], run.earlierErrors(A).length, run.earlierPlaybooks(A), run.flag('lock')]);
  const command = 'apply -auto-approve -lock=false';
  await runHeal({ ...failing('busy', 'busy'), state: { [B]: { id: 'OLD' } }, command, ...reading(read) });
  expect(rounds).toEqual([
    [['old'], 0, [], 'false'],
    [['old'], 1, ['busy'], 'false'],
  ]);
});

test('a playbook learns which grants it deleted in earlier heals', async () => {
  const { home } = await runHeal(failing('collides'));
  let deleted;
  const playbooks = [playbook('collides', (_, evidence) => ((deleted = evidence.deletedBefore()), [wait()]))];
  await runHeal({ ...failing('collides'), home, playbooks });
  expect(deleted).toMatchObject([{ id: `/grants/${A}` }]);
});
