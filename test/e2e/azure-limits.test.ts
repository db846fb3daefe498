import { expect } from 'vitest';
import { failure, ok } from '../azure-simulator/replies.js';
import { TF } from '../support/bed.js';
import { AUTO, exited, test } from '../support/e2e.js';
import { arrangeScenario } from '../support/scenarios.js';
import { deployApplication } from '../support/stacks.js';

const UPDATE = [...AUTO, '-var=size=large'];
const LIST = { by: 'tf', method: 'GET', path: /roleAssignments$/ };
const DELETE = { by: 'tf', method: 'DELETE' };
const hang = () => new Promise(() => {});
const waitHours = () => failure(429, 'TooManyRequests', 'Slow down.', { 'retry-after': '7200' });

test.for([
  ['a Retry-After of two hours', waitHours, /Azure asked tf to wait 2h/],
  ['a nextLink that repeats', ({ url }) => ok({ value: [], nextLink: url }), /leads back to a page/],
  [
    'nextLinks without end',
    ({ url }) => ok({ value: [], nextLink: `${url.split('?')[0]}?page=${crypto.randomUUID()}` }),
    /did not end within/,
  ],
])('a read that meets %s ends, and nothing is changed', async ([, reply, words], { bed }) => {
  await deployApplication(bed);
  bed.azure.intercept(LIST, reply);
  expect(exited(await bed.tf([...UPDATE, '--heal-budget=10s']), 1).stderr).toMatch(words);
  expect(bed.azure.writes('tf')).toEqual([]);
});

test('a delete that meets a Retry-After of two hours ends, and the role stays', async ({ bed }) => {
  const duplicate = await deployApplication(bed);
  bed.azure.intercept(DELETE, waitHours);
  expect(exited(await bed.tf(UPDATE), 1).stderr).toContain(
    'The repair failed in Azure: 429: Azure asked tf to wait 2h',
  );
  expect(bed.azure.writes('tf')).toEqual([`DELETE ${duplicate.id}`]);
  expect(bed.azure.assignments).toContain(duplicate);
});

test('SIGTERM ends a read that hangs', async ({ bed }) => {
  await deployApplication(bed);
  const { child, finished } = bed.spawn(TF, UPDATE);
  bed.azure.intercept(LIST, () => (child.kill('SIGTERM'), hang()));
  expect(exited(await finished, 1).stderr).toMatch(/interrupted/i);
  expect(bed.azure.writes('tf')).toEqual([]);
});

test('SIGTERM ends a delete that Azure makes and never answers, and the role is put back', async ({ bed }) => {
  const duplicate = await deployApplication(bed);
  const { child, finished } = bed.spawn(TF, UPDATE);
  bed.azure.intercept(DELETE, async (request, proceed) => {
    proceed();
    child.kill('SIGTERM');
    // A tf that ignored the signal would still be listening, and would go on to ask again.
    await new Promise((done) => setTimeout(done, 20_000).unref());
    return 'drop';
  });
  expect(exited(await finished, 1).stderr).toMatch(/interrupted/i);
  expect(bed.azure.writes('tf')).toEqual([`DELETE ${duplicate.id}`, `PUT ${duplicate.id}`]);
  expect(bed.azure.assignments.map(({ name }) => name)).toContain(duplicate.name);
});

test('a registration that never ends is given up with the budget', async ({ bed }) => {
  await arrangeScenario(bed, 'provider-not-registered');
  bed.azure.intercept({ by: 'tf', method: 'POST', path: /register$/ }, () => ({ status: 200, body: {} }));
  expect(exited(await bed.tf([...AUTO, '--heal-budget=10s']), 1).stderr).toContain('is still not registered');
});
