import { expect, test } from 'vitest';
import { A, B, failing, openWorld, runHeal } from '../support/engine.js';
import { playbook, wait } from '../support/fake-playbooks.js';

const count = (log, word) => log.filter((line) => line.startsWith(word)).length;
const reading = (read) => ({ playbooks: [playbook('busy', async (_, evidence) => (await read(evidence), [wait()]))] });

test.for([
  ['new-attempt', 1, 1],
  ['azure-change', 1, 1],
  ['wait', 1, 2],
  ['state-write', 2, 2],
])(
  'asking again after "%s" makes %i pulls and %i plans in all, and asks Azure afresh',
  async ([after, pulls, plans]) => {
    const { cache, azure, log } = openWorld(failing());
    const look = () =>
      Promise.all([cache.state(), cache.state(), cache.plan({}), cache.plan({}), cache.azure(A), cache.azure(A)]);
    await look();
    cache.invalidate(after);
    await look();
    expect([count(log, 'pull'), count(log, 'plan'), azure.versions]).toEqual([pulls, plans, [0, 0, 1, 1]]);
  },
);

test('a plan that failed is made again only after a change in Azure', async () => {
  const { cache } = openWorld({ planFails: ['unregistered'] });
  const exitCode = async () => (await cache.tryPlan()).result.exitCode;
  expect([await exitCode(), await exitCode()]).toEqual([1, 1]);
  cache.invalidate('azure-change');
  expect(await exitCode()).toBe(0);
});

test("playbooks read the file of the user's own plan -out, and cost no second plan", async () => {
  const options = { ...failing(), planFails: ['busy'], ...reading((evidence) => evidence.plan()) };
  expect(count((await runHeal({ ...options, command: 'plan -out=file' })).log, 'plan')).toBe(0);
  expect(count((await runHeal({ ...options, command: 'plan' })).log, 'plan')).toBe(1);
});

test("each attempt gets Azure's answers afresh", async () => {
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
