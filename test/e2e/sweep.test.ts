import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CHANGES, listCases, matches, nameOf } from '../sweep/cases.js';
import { judge } from '../sweep/oracle.js';
import { playCase, playClean } from '../sweep/play.js';

const SEED = 1;
const SAMPLE_SIZE = 8;

/** Cases that each showed a fault. */
const FOUND = [
  'web-app/update/1/refused/safe/saved-plan',
  'api-subscription/create/1/answer-lost/safe/auto-approve',
  'provisioner/create/1/poll-fails/auto/saved-plan',
  'shared-uuid/create/2/refused/safe/saved-plan',
  'provisioner/replace/1/refused/safe/auto-approve',
];

const draw = (arbitrary, seed) => fc.sample(fc.noBias(arbitrary), { seed, numRuns: 1 })[0];
const SAMPLE = draw(fc.shuffledSubarray(CHANGES, { minLength: SAMPLE_SIZE, maxLength: SAMPLE_SIZE }), SEED);

test.concurrent.for(FOUND)('heals or stops in %s', async (name) => {
  const change = CHANGES.find((one) => matches(name, one));
  await requireRight(change, (cases) => cases.find((one) => nameOf(one) === name));
});

test.concurrent.for(SAMPLE)('heals or stops in a case of $configuration, $change', async (change) => {
  await requireRight(change, (cases) => draw(fc.constantFrom(...cases), SEED + SAMPLE.indexOf(change)));
});

async function requireRight(change, choose) {
  const created = await playClean({ ...change, change: 'create' });
  const clean = change.change === 'create' ? created : await playClean(change, created);
  const one = choose(listCases(clean, { everyApproval: true }));
  const { verdict, problems } = judge(await playCase(one, clean), clean);
  expect({ verdict, problems }, `To see the run: npm run sweep -- --replay ${nameOf(one)}`).toEqual({
    verdict: expect.stringMatching(/^(?:healed|stopped)$/),
    problems: [],
  });
}
