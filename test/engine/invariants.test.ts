// The invariants of docs/contributing/invariants.md, over seeded runs on fakes.
import { expect, test } from 'vitest';
import { playSeed } from '../support/seeded-runs.js';

const SEEDS = Array.from({ length: 400 }, (_, index) => index + 1);
const REPAIR = /^(?:perform |state rm |unlock |push$|move file$)/;
const WRITE = new RegExp(`${REPAIR.source}|^(?:apply|rerun|undo )`);

async function playAll() {
  const runs = [];
  for (const seed of SEEDS) runs.push(...(await playSeed(seed)).map((run) => ({ ...run, seed })));
  return runs;
}

test('over seeded runs, repairs are journalled first, and neither a dry run nor a plan for review writes', async () => {
  const runs = await playAll();
  const having = (wanted, pattern) => runs.filter((run) => wanted(run) && run.steps.some((step) => pattern.test(step)));
  const seedsOf = (some) => some.map(({ seed }) => seed);

  const repaired = having(() => true, REPAIR);
  const isJournalledFirst = ({ steps }) =>
    steps
      .slice(
        0,
        steps.findIndex((step) => REPAIR.test(step)),
      )
      .includes('journal');
  expect(repaired.length).toBeGreaterThan(30);
  expect(seedsOf(repaired.filter((run) => !isJournalledFirst(run)))).toEqual([]);

  const isForReview = ({ settings, invocation }) => settings.mode === 'reviewed' && invocation.command === 'plan';
  expect(runs.filter(isForReview).length).toBeGreaterThan(30);
  expect(seedsOf(having(isForReview, /^(?:perform |state rm |push$|move file$|apply|rerun|undo )/))).toEqual([]);

  // Under preflight tf runs in place of the command, so even a dry run applies.
  const isDry = ({ settings: { mode, preflight, finish } }) => mode === 'dry-run' && !preflight && !finish.length;
  expect(runs.filter(isDry).length).toBeGreaterThan(10);
  expect(seedsOf(having(isDry, WRITE))).toEqual([]);
});
