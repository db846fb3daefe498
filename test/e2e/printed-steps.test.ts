import { play } from '../printed-steps/play.js';
import { SCENARIOS } from '../printed-steps/scenarios.js';
import { test } from '../support/e2e.js';

for (const scenario of SCENARIOS) {
  const name = [scenario.playbook, scenario.variant].filter(Boolean).join(', ');
  test(`a new agent that follows the printed steps ends as the heal does: ${name}`, async ({ startBed }) => {
    await play(await startBed({ binary: scenario.binary }), scenario);
  });
}
