import { expect } from 'vitest';
import { failure } from '../../azure-simulator/index.js';
import { APPLY, AUTO, exited, test } from '../../support/e2e.js';
import {
  APPLICATION,
  applicationId,
  applicationStatus,
  connector,
  connectorId,
  data,
  deployApplication,
  flaky,
  hook,
  hurry,
  logRuns,
  provisioner,
} from '../../support/stacks.js';

const RESIZE = '-var=size=large';
const ADDRESS = 'azurerm_managed_application.nva';
const BROKEN = { code: 'InternalServerError', message: 'An internal error occurred.' };

/** A failed update under plain terraform, which saves it as done. No file of tf's knows of it. */
async function leaveFailed(bed) {
  await deployApplication(bed);
  exited(await bed.terraform([...APPLY, RESIZE]), 1);
  bed.azure.requests.length = 0;
}

test('warns under plan, fails an apply that covers it, and is off when denied', async ({ bed }) => {
  await leaveFailed(bed);
  bed.write({ 'other.tf': data('other') });
  const stderrOf = async (code, ...args) => exited(await bed.tf([...args, RESIZE]), code).stderr;
  expect(await stderrOf(0, 'plan')).toMatch(/resource-failed[^]*as Failed[^]*RoleAssignmentExists/);
  expect(await stderrOf(0, ...APPLY, '-target=terraform_data.other')).toContain('Warning');
  expect(await stderrOf(1, ...APPLY)).toContain('--heal-allow=resource-failed');
  expect(await stderrOf(0, ...APPLY, `--heal-deny=resource-failed:${ADDRESS}`)).toBe('');
  expect(await stderrOf(0, ...APPLY, '-refresh-only')).toBe('');
  expect(exited(await bed.tf(['plan', '-var=size=huge']), 0).stderr).toBe('');
  expect(bed.azure.writes()).toEqual([]);
});

test('under a saved plan, redeploys on an allow and not on auto', async ({ bed }) => {
  await leaveFailed(bed);
  bed.azure.offer.grants = false;
  const applyWith = async (flag) => (await bed.arrange(['plan', '-out=p', RESIZE]), bed.tf(['apply', flag, 'p']));
  expect(exited(await applyWith('--heal=auto'), 1).stderr).toContain('a change that is not in the saved plan');
  expect(bed.azure.writes()).toEqual([]);
  exited(await applyWith('--heal-allow=resource-failed'), 0);
  expect([bed.azure.writes(), applicationStatus(bed)]).toEqual([[`PUT ${applicationId(bed)}`], 'Succeeded']);
});

test('a heal of another fault is not green beside it', async ({ bed }) => {
  await leaveFailed(bed);
  flaky(bed, APPLICATION);
  const { stderr } = exited(await bed.tf([...APPLY, RESIZE]), 1);
  expect(stderr).toMatch(/Attempt 2[^]*resource-failed/);
  expect(stderr).not.toContain('Healed');
});

test('a kill just after the failure hides nothing from the next run', async ({ bed }) => {
  await deployApplication(bed);
  await bed.tf([...AUTO, RESIZE], { env: hook(bed, '[ "$1" = plan ] && { kill -9 $PPID; exit 1; }') });
  bed.azure.intercept({ by: 'tf' }, () => failure(403, 'AuthorizationFailed', 'No.'));
  expect(exited(await bed.tf([...APPLY, RESIZE]), 1).stderr).toContain('It failed in an earlier run on this machine');
  const elsewhere = await bed.tf([...APPLY, RESIZE], { env: { TF_HEAL_DIR: bed.path('../other-agent') } });
  expect(exited(elsewhere, 0).stderr).toBe('');
});

test('is not green over a failed update under -concise', async ({ startBed }) => {
  const bed = await startBed({ binary: 'tofu' });
  await deployApplication(bed);
  hurry(bed, 'transient-network');
  bed.azure.offer.failWith = BROKEN;
  const { stderr } = exited(await bed.tf([...APPLY, '-concise', RESIZE]), 1);
  expect(stderr).toContain('Terraform saved the failed update to state');
});

test('is not green over a failed update that 30 MB of output follow', async ({ bed }) => {
  await deployApplication(bed);
  hurry(bed, 'transient-network');
  bed.write({ 'build.log': `${'x'.repeat(999)}\n`.repeat(30_000) });
  bed.configure(APPLICATION + data('build', provisioner('until test -f put; do sleep 0.1; done; cat build.log')));
  bed.azure.intercept({ method: 'PUT' }, () => bed.write({ put: '' }));
  bed.azure.offer.failWith = BROKEN;
  const { code, stderr } = await bed.tf([...APPLY, RESIZE]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('Terraform saved the failed update to state')]);
});

test("one environment's failure does nothing to another in the same directory", async ({ bed }) => {
  const named = APPLICATION.replace('name = "nva"', 'name = "nva-${var.env}"').replace('"mrg-nva"', '"mrg-${var.env}"');
  bed.configure(`terraform {\n backend "local" {}\n}\nvariable "env" {}\n${named}`);
  const use = async (env) => {
    await bed.arrange(['init', '-reconfigure', `-backend-config=path=${env}.tfstate`]);
    bed.configure(bed.read('main.tf'));
    return `-var=env=${env}`;
  };
  await bed.arrange([...APPLY, await use('prod')]);
  await bed.arrange([...APPLY, await use('dev')]);
  exited(await bed.tf([...APPLY, '-var=env=dev', '-var=password=second-password']), 1);
  const prod = await use('prod');
  bed.azure.requests.length = 0;
  expect(exited(await bed.tf([...AUTO, prod]), 0).stderr).toBe('');
  bed.azure.intercept({ by: 'tf' }, () => failure(403, 'AuthorizationFailed', 'No.'));
  expect(exited(await bed.tf([...AUTO, prod]), 0).stderr).toBe('');
  expect(bed.azure.writes()).toEqual([]);
});

test('is not green over a resource that failed in this run and that Azure still shows as Failed', async ({ bed }) => {
  bed.configure(connector('app'));
  hurry(bed, 'operation-in-progress');
  bed.azure.intercept({ method: 'PUT', times: 1 }, () => failure(409, 'AnotherOperationInProgress', 'Busy.'));
  bed.azure.intercept({ by: 'tf', path: /\/app$/ }, () => {
    const resource = bed.azure.resource(connectorId(bed, 'app'));
    if (resource) resource.properties.provisioningState = 'Failed';
  });
  expect(exited(await bed.tf(APPLY), 1).stderr).toContain('does not know how to make terraform deploy this type again');
});

test('check and preflight look at the whole state, with one list for each group', async ({ bed }) => {
  bed.configure(connector('good') + connector('bad'));
  await bed.arrange(APPLY);
  bed.azure.resource(connectorId(bed, 'bad')).properties.provisioningState = 'Failed';
  bed.azure.pageSize = 100;
  const { findings } = JSON.parse(exited(await bed.tf(['heal', 'check', '--json']), 2).stdout);
  expect(findings).toMatchObject([
    { playbook: 'resource-failed', address: expect.stringMatching(/bad$/), verdict: 'warning' },
  ]);
  expect(bed.azure.requests.filter(({ by, path }) => by === 'tf' && path.endsWith('/resources'))).toHaveLength(1);
  expect(exited(await bed.tf([...APPLY, '--heal-preflight']), 0).stderr).toContain('as Failed');
});

test('a success with no managed application starts nothing more and asks Azure nothing', async ({ bed }) => {
  bed.configure(`${connector('app')}# azurerm_managed_application\n/*${APPLICATION}*/\n`);
  const runs = logRuns(bed);
  for (const args of [['plan', '-out=p'], ['apply', 'p'], APPLY]) expect(exited(await bed.tf(args), 0).stderr).toBe('');
  expect(runs()).toEqual(['plan', 'apply', 'apply']);
  expect(bed.azure.requests.filter(({ by }) => by === 'tf')).toEqual([]);
});
