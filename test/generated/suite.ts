import { expect, test } from 'vitest';
import { generate } from './generate.js';
import { judge } from './oracle.js';
import { play } from './play.js';

/** Later seeds that each showed a fault. */
const FOUND = [105, 287, 387, 484, 684, 3035];
const SEEDS = [...Array.from({ length: 95 }, (_, index) => index + 1), ...FOUND];

/** The first ten that need no tool but terraform. */
export const SMOKE_SEEDS = SEEDS.filter((seed) => generate(seed).style.binary === 'terraform').slice(0, 10);
export const OTHER_SEEDS = SEEDS.filter((seed) => !SMOKE_SEEDS.includes(seed));

export function testSeeds(seeds) {
  test.concurrent.for(seeds)('keeps its promises in the generated run of seed %i', async (seed) => {
    const violations = judge(await play(generate(seed)));
    expect(violations, `To see the run: npm run generated -- --replay ${seed}`).toEqual([]);
  });
}
