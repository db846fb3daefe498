import { expect, test } from 'vitest';
import { inspectPlan } from '../../src/engine/investigate/inspect-plan.js';
import { A, failing, openWorld, orphaned } from '../support/engine.js';
import { deleteGrant, playbook, seen } from '../support/fake-playbooks.js';

const playbooks = [playbook('ahead', () => [deleteGrant(A)], { foresee: () => [seen(A)] })];

async function check(options) {
  const { run, log } = openWorld({ ...failing(), command: 'plan', ...options });
  return { ...(await inspectPlan(run)), log };
}

test('check lists a foreseen repair, and only plans', async () => {
  expect(await check({ playbooks })).toMatchObject({ findings: [{ address: A }], hasFailed: false, log: ['plan'] });
});

test('check reads a saved plan, and makes none', async () => {
  expect(await check({ playbooks, command: 'apply plan.tfplan' })).toMatchObject({ findings: [{}], log: [] });
});

test('a plan that stops at a known error is not taken for fully checked', async () => {
  expect(await check(orphaned())).toMatchObject({
    findings: [{ playbook: 'orphaned' }],
    unchecked: [{ playbook: 'all' }],
    hasFailed: false,
  });
});

test('a plan that stops at an unknown error fails the check, and shows it', async () => {
  expect(await check({ planFails: ['strange'] })).toMatchObject({ hasFailed: true, log: ['plan', 'show errors'] });
});

test('check refuses where its plan could differ from the real one, or cannot be read', async () => {
  await expect(check({ command: 'plan -novel' })).rejects.toThrow('cannot plan with -novel');
  await expect(check({ canPlan: false })).rejects.toThrow('needs a plan');
});
