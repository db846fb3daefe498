import { expect, test } from 'vitest';
import { A, B, C, runHeal } from '../support/engine.js';

const updating = (leaves) => ({
  ...{ config: { [A]: { size: 2 } }, state: { [A]: { size: 1 } } },
  fails: { [A]: [{ summary: 'busy', leaves }] },
});

test('a failed update is refreshed alone, and no whole plan follows when it was all that remained', async () => {
  const { end, steps } = await runHeal(updating('saved'));
  expect([end, steps]).toEqual(['healed', ['wait', `plan -target=${A}`, `apply update ${A}`]]);
});

test('what waited for a failed update follows it without a refresh', async () => {
  const config = { [A]: { size: 2 }, [B]: {} };
  const { steps } = await runHeal({ ...updating('saved'), config, dependsOn: { [B]: [A] } });
  expect(steps.slice(2)).toEqual([`apply update ${A}`, 'plan -refresh=false', `apply create ${B}`]);
});

test('a whole apply follows a stage where there are conditions to check', async () => {
  const { applies } = await runHeal({ ...updating('saved'), directory: { hasConditions: () => true } });
  expect(applies).toEqual([`apply update ${A}`, 'apply']);
});

test('a failed update that terraform would not send again is never called healed', async () => {
  expect(await runHeal(updating('hidden'))).toMatchObject({ end: 'failed-update-lost', applies: [] });
});

test.for([
  ['delete', {}],
  ['replace', { [A]: { name: 'new' } }],
])('a failed %s is finished by a targeted plan', async ([action, config]) => {
  const options = { config, state: { [A]: { name: 'old' } }, fails: { [A]: ['busy'] }, command: 'apply plan.tfplan' };
  const { end, steps } = await runHeal({ ...options, config: { ...config, [B]: {} } });
  expect([end, steps]).toEqual(['healed', ['wait', `plan -target=${A}`, `apply ${action} ${A}`]]);
});

test('a stage that would pull in a delete gives way to a whole plan with a refresh', async () => {
  const { steps } = await runHeal({
    config: { [A]: { size: 2 }, [B]: { name: 'new' } },
    state: { [A]: { size: 1 }, [B]: { name: 'old' } },
    dependsOn: { [B]: [A] },
    fails: { [A]: ['busy'] },
    duringWait: ({ terraform }) => (terraform.dependsOn = { [A]: [B] }),
  });
  expect(steps).toEqual(['wait', `plan -target=${A}`, 'plan', `apply update ${A}, replace ${B}`]);
});

const neverSettles = {
  ...{ config: { [A]: { size: 2 }, [B]: {} }, state: { [A]: { size: 1 } }, fails: { [B]: ['busy'] } },
  duringWait: ({ terraform }) => (terraform.resources[A].size = 1),
};

test('a finished update that terraform plans again is left out', async () => {
  const { end, applies, said } = await runHeal(neverSettles);
  expect([end, applies, said]).toEqual(['healed', [`apply create ${B}`], expect.stringContaining(A)]);
});

test('if it cannot be left out, it is blocked and the run does not end in success', async () => {
  const planFails = ({ ignoreChanges }) => ignoreChanges?.length && 'no override';
  expect(await runHeal({ ...neverSettles, planFails })).toMatchObject({
    end: 'beyond-approval',
    applies: [`apply create ${B}`],
  });
});

test("somebody else's change that a refresh brings in is not reverted", async () => {
  const { end, terraform } = await runHeal({
    ...{ config: { [C]: { size: 1 }, [A]: { size: 2 } }, state: { [C]: { size: 1 }, [A]: { size: 1 } } },
    ...{ fails: { [A]: ['busy'] }, dependsOn: { [A]: [C] } },
    duringWait: ({ terraform }) => (terraform.remote[C] = { size: 9 }),
  });
  expect([end, terraform.resources[A].size, terraform.resources[C].size]).toEqual(['healed', 2, 9]);
});

test('a pending instance is applied before the rest of its block is held', async () => {
  const [first, second] = [`${A}[0]`, `${A}[1]`];
  const { end, applies } = await runHeal({
    config: { [first]: { size: 2 }, [B]: {}, [second]: { size: 2 } },
    state: { [first]: { size: 1 }, [second]: { size: 1 } },
    ...{ fails: { [B]: ['busy'] }, dependsOn: { [second]: [B] } },
    duringWait: ({ terraform }) => (terraform.resources[first].size = 1),
  });
  expect([end, applies]).toEqual(['healed', [`apply create ${B}, update ${second}`]]);
});

test('a requested replacement is asked for until it is done, and never again', async () => {
  const { end, steps } = await runHeal({
    command: `apply -auto-approve -replace=${B}`,
    ...{ config: { [A]: {}, [B]: {}, [C]: {} }, state: { [B]: {} } },
    ...{ fails: { [A]: ['busy'], [C]: ['busy', 'busy'] }, dependsOn: { [B]: [A] } },
  });
  expect(end).toBe('healed');
  expect(steps.filter((step) => step.startsWith('plan'))).toEqual([
    `plan -refresh=false -replace=${B}`,
    'plan -refresh=false',
  ]);
});

test('under -concise, the order of the apply tells what is done and what has not begun', async () => {
  const { end, applies } = await runHeal({
    command: 'apply -auto-approve -concise',
    ...{ config: { [A]: { size: 2 }, [B]: {}, [C]: { size: 2 } }, state: { [A]: { size: 1 }, [C]: { size: 1 } } },
    ...{ fails: { [B]: ['busy'] }, dependsOn: { [B]: [A], [C]: [B] } },
  });
  expect([end, applies]).toEqual(['healed', [`apply create ${B}, update ${C}`]]);
});
