import { expect } from 'vitest';
import { failure } from '../../azure-simulator/index.js';
import { webApp } from '../../azure-simulator/stacks.js';
import { APPLY, AUTO, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { BUSY, injectFault, refuseWrites } from '../../support/faults.js';
import { connector, connectorId, hurry } from '../../support/stacks.js';

const APP = 'azurerm_linux_web_app.app';
const FINISH = `--heal-finish=${APP}.zip_deploy_file`;
const deployments = (bed) => bed.azure.sideEffects.map(({ content }) => content);
const tagsOf = (bed) => bed.azure.resource(`${bed.azure.group}/providers/Microsoft.Web/sites/app`).tags;

/** A web app that is to get a package and a tag, in an update that Azure refuses once. */
async function refuseRelease(bed, refusal = BUSY) {
  bed.env.GO_AZURE_SDK_SKIP_POLLING_DELAY = 'true';
  bed.configure(webApp(bed));
  await bed.arrange(APPLY);
  bed.configure(webApp(bed, { zip: 'v2.zip', body: 'tags = { release = "2" }' }));
  hurry(bed, 'operation-in-progress');
  refuseWrites(bed, /sites\/app$/, refusal);
}

test('deploys the package that a refused update left out', async ({ bed }) => {
  await refuseRelease(bed);
  exited(await bed.tf(AUTO), 0);
  expect([deployments(bed), tagsOf(bed)]).toEqual([['v2.zip'], { release: '2' }]);
  await requireCleanPlan(bed);
});

test('under -json, which names no attribute, it sends a hidden one only when told to', async ({ bed }) => {
  const args = ['apply', '-auto-approve', '-json', '--heal=auto'];
  await refuseRelease(bed);
  const { stderr } = exited(await bed.tf(args), 1);
  expect(stderr).toContain(`cannot tell whether the failed update was to change ${APP}.zip_deploy_file.`);
  exited(await bed.tf([...args, `--heal-finish=${APP}`]), 1);
  expect(exited(await bed.tf([...APPLY, '--heal=off', FINISH]), 1).stderr).toContain('which --heal=off forbids');
  expect(deployments(bed)).toEqual([]);
  exited(await bed.tf([...args, FINISH]), 0);
  expect([deployments(bed), tagsOf(bed)]).toEqual([['v2.zip'], { release: '2' }]);
});

test('under reviewed it stops, and the follow-up plan lists the repair and finishes', async ({ bed }) => {
  await refuseRelease(bed);
  bed.env.TF_HEAL = 'reviewed';
  await bed.arrange(['plan', '-out=p']);
  const { stderr } = exited(await bed.tf(['apply', '-no-color', '--heal-plan-out=rest', 'p']), 1);
  expect([stderr, deployments(bed)]).toEqual([expect.stringContaining(FINISH), []]);
  expect(exited(await bed.tf(['show', 'rest']), 0).stderr).toContain('Set zip_deploy_file');
  exited(await bed.tf(['apply', '-no-color', 'rest']), 0);
  expect([deployments(bed), tagsOf(bed)]).toEqual([['v2.zip'], { release: '2' }]);
});

test('a reviewed plan does not let a pipeline skip the apply that is to finish', async ({ bed }) => {
  bed.write({ 'main.tf': 'resource "terraform_data" "a" {}' });
  await bed.arrange(APPLY);
  const plan = ['plan', '--heal=reviewed', '-detailed-exitcode', '-out=p'];
  exited(await bed.tf(plan), 0);
  exited(await bed.tf([...plan, '--heal-finish=terraform_data.a.input']), 2);
});

test('after an error that it cannot repair, it names the flag with which the next apply finishes', async ({ bed }) => {
  await refuseRelease(bed, [403, 'RequestDisallowedByPolicy', "Resource 'app' was disallowed by policy."]);
  expect(exited(await bed.tf(APPLY), 1).stderr).toContain(`add ${FINISH} to that apply.`);
  exited(await bed.tf([...APPLY, FINISH]), 0);
  expect([deployments(bed), tagsOf(bed)]).toEqual([['v2.zip'], { release: '2' }]);
});

test('needs no repair for an update that Azure shows in full, though its answer was lost', async ({ bed }) => {
  bed.configure(connector('c', 'tags = { v = "1", old = "x" }'));
  await bed.arrange(APPLY);
  bed.configure(connector('c', 'tags = { v = "2" }'));
  hurry(bed, 'transient-network');
  injectFault(bed, { method: 'PUT', by: 'provider', path: /\/c$/ }, (_, proceed) => {
    proceed();
    return failure(504, 'GatewayTimeout', 'The gateway did not receive a response.', { 'retry-after': '0' });
  });
  exited(await bed.tf(APPLY), 0);
  expect([bed.journal()[0].changes, bed.azure.resource(connectorId(bed, 'c')).tags]).toEqual([[], { v: '2' }]);
});

test('--heal-finish refuses a name that state lacks, before it applies anything', async ({ bed }) => {
  bed.write({ 'main.tf': 'resource "terraform_data" "a" {}\n' });
  expect(exited(await bed.tf([...APPLY, '--heal-finish=terraform_data.b']), 1).stderr).toContain('neither a resource');
  expect(bed.state()).toEqual({});
});
