import { expect, test } from 'vitest';
import { generate } from '../generated/generate.js';
import { judge } from '../generated/oracle.js';
import { play } from '../generated/play.js';

/** Later seeds that each showed a fault. */
const FOUND = [105, 287, 387, 484, 684, 3035];
const SEEDS = [...Array.from({ length: 95 }, (_, index) => index + 1), ...FOUND];

test.concurrent.for(SEEDS)('keeps its promises in the generated run of seed %i', async (seed) => {
  const violations = judge(await play(generate(seed)));
  expect(violations, `To see the run: npm run generated -- --replay ${seed}`).toEqual([]);
});
