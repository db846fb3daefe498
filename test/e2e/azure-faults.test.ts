import { expect } from 'vitest';
import { failure } from '../azure-simulator/index.js';
import { TF } from '../support/bed.js';
import { AUTO, exited, test } from '../support/e2e.js';
import { arrangeScenario } from '../support/scenarios.js';
import { eligibility } from '../support/stacks.js';

const FAULTS = {
  403: () => failure(403, 'AuthorizationFailed', 'No.'),
  429: () => failure(429, 'TooManyRequests', 'Slow down.'),
  500: () => failure(500, 'InternalServerError', 'No.'),
  dropped: () => 'drop',
};

test.for(['provider-not-registered', 'soft-deleted'])(
  '%s leaves state alone on a 429, a 500, a drop and a kill',
  async (id, { bed }) => {
    await arrangeScenario(bed, id);
    const args = [...AUTO, `--heal-allow=${id}`];
    const write = { by: 'tf', path: /register$|\/vaults\/kv-app$/ };
    for (const name of [429, 500, 'dropped']) {
      const lift = bed.azure.intercept(write, FAULTS[name]);
      expect(exited(await bed.tf(args), 1).stderr).toContain('The repair failed in Azure');
      lift();
    }
    const { child, finished } = bed.spawn(TF, args);
    bed.azure.intercept(write, () => (child.kill('SIGKILL'), 'drop'));
    expect((await finished).signal).toBe('SIGKILL');
    expect(exited(await bed.tf(['heal', 'undo', '--yes']), 0).stderr).toContain('Cannot');
    expect(bed.state()).toEqual({});
  },
);

test.for(['403', '429', 'dropped'])('a PIM removal that fails (%s) leaves the schedule', async (name, { bed }) => {
  const schedule = bed.azure.addSchedule({ requestAgedOut: true });
  bed.configure(eligibility(bed, 'ops', `"${schedule.principalId}"`, 'justification = "on call"'));
  bed.azure.intercept({ method: 'PUT', by: 'tf' }, FAULTS[name]);
  expect(exited(await bed.tf([...AUTO, '--heal-allow=pim-exists']), 1).stderr).toContain('The repair failed in Azure');
  expect([bed.azure.schedules, bed.state()]).toEqual([[schedule], {}]);
});
