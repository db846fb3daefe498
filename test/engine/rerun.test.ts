import { expect, test } from 'vitest';
import { A, B, failing, runHeal } from '../support/engine.js';

const withoutPlans = (options) => runHeal({ ...failing('busy'), canPlan: false, ...options });

test('where tf cannot save a plan, it runs the command again', async () => {
  expect(await withoutPlans()).toMatchObject({ end: 'healed', steps: ['wait', 'rerun'] });
  expect(await withoutPlans(failing('busy', 'busy'))).toMatchObject({ end: 'healed', applies: ['rerun', 'rerun'] });
});

test('the plan that a second run prints must pass the approval rules', async () => {
  const { end, terraform } = await withoutPlans({ duringWait: ({ terraform }) => (terraform.config[B] = {}) });
  expect([end, terraform.resources]).toEqual(['beyond-approval', {}]);
});

test('a printed plan that tf cannot read gets no yes', async () => {
  let answer;
  const duringWait = ({ terraform }) => {
    terraform.runCommand = async (approve) => ({ errors: [], answer: (answer = await approve(undefined)) });
  };
  expect([(await withoutPlans({ duringWait })).end, answer]).toEqual(['cannot-repeat', false]);
});

test('a second run that drops an approved create is not called healed', async () => {
  const { end } = await withoutPlans({ duringWait: ({ terraform }) => delete terraform.config[A] });
  expect(end).toBe('beyond-approval');
});

test.for(['-json', '-state-out=other.tfstate', `-replace=${B}`])('with %s it is not run again', async (flag) => {
  const options = { command: `apply -auto-approve ${flag}`, config: { [A]: {}, [B]: {} }, state: { [B]: {} } };
  expect(await withoutPlans(options)).toMatchObject({ end: 'cannot-repeat', applies: [] });
});

test('it is not run again on edited files, or on an overwritten plan file', async () => {
  const edited = await withoutPlans({ directory: { listEditedFiles: () => ['main.tf'] } });
  expect([edited.end, edited.applies]).toEqual(['configuration-changed', []]);
  const directory = { isPlanFileOverwritten: () => true };
  expect(await withoutPlans({ command: 'apply plan.tfplan', directory })).toMatchObject({
    end: 'plan-unusable',
    applies: [],
  });
});

test('nothing but a wait is done without a plan', async () => {
  expect(await withoutPlans(failing('collides'))).toMatchObject({ end: 'forbidden', steps: [] });
});
