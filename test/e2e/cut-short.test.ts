// An apply that is cut short names what a new apply would skip or repeat.
import { expect } from 'vitest';
import { apiSubscription, webApp } from '../azure-simulator/stacks.js';
import { useHttpBackend } from '../support/backend.js';
import { TF } from '../support/bed.js';
import { APPLY, exited, test, until } from '../support/e2e.js';
import { BUSY, injectFault, refuseWrites } from '../support/faults.js';
import { connector } from '../support/stacks.js';

const FINISH = '--heal-finish=azurerm_linux_web_app.app.zip_deploy_file';

/** Interrupts tf once Azure has a write to each path. None of those is answered. With `lands`, Azure carries them out. */
async function interruptWrites(bed, paths, { lands = false, args = APPLY } = {}) {
  let [received, release] = [0];
  const released = new Promise((done) => (release = done));
  for (const path of paths) {
    injectFault(bed, { method: 'PUT', by: 'provider', path, times: 1 }, (_, proceed) => {
      if (lands) proceed();
      received++;
      return released.then(() => ({ status: 503, headers: {}, body: {} }));
    });
  }
  const { child, finished } = bed.spawn(TF, args);
  await until(() => received === paths.length);
  child.kill('SIGTERM');
  return exited(await finished.finally(release), 1).stderr;
}

const ENDINGS = {
  'an interrupt': (bed) => interruptWrites(bed, [/sites\/app$/]),
  async 'a lock that is not released'(bed, backend) {
    refuseWrites(bed, /sites\/app$/, BUSY);
    backend.intercept = (method) => (method === 'UNLOCK' ? 403 : undefined);
    const { stderr } = exited(await bed.tf([...APPLY, '--heal-deny=state-not-saved']), 1);
    Object.assign(backend, { intercept: () => undefined, lock: undefined });
    return stderr;
  },
};

test.for(Object.entries(ENDINGS))('after %s, the printed flag deploys the package', async ([, end], { bed }) => {
  bed.env.GO_AZURE_SDK_SKIP_POLLING_DELAY = 'true';
  bed.configure(webApp(bed));
  const backend = await useHttpBackend(bed);
  await bed.arrange(APPLY);
  bed.write({ 'main.tf': webApp(bed, { zip: 'v2.zip' }) });
  expect(await end(bed, backend)).toContain(`add ${FINISH} to that apply`);
  exited(await bed.tf([...APPLY, FINISH]), 0);
  expect(bed.azure.sideEffects.map(({ content }) => content)).toEqual(['v2.zip']);
});

test('an interrupt names the create that could be made twice, and not one whose name is fixed', async ({ bed }) => {
  bed.configure(apiSubscription(bed) + connector('named'));
  const stderr = await interruptWrites(bed, [/apim\/subscriptions\//, /named$/], { lands: true });
  expect(stderr).toContain('check whether Azure has created azurerm_api_management_subscription.client. If');
});

test('after an interrupt, the printed flag makes the replacement whose trigger is done', async ({ bed }) => {
  const triggered = (release, after) => `resource "terraform_data" "release" { input = "${release}" }
resource "terraform_data" "job" {
  lifecycle {
    replace_triggered_by = [terraform_data.release]
    create_before_destroy = true
  }
  depends_on = [${after}]
  provisioner "local-exec" { command = "echo ${release} >> ran" }
}
`;
  bed.configure(triggered('a', ''));
  await bed.arrange(APPLY);
  const slow = connector('slow', 'depends_on = [terraform_data.release]');
  bed.write({ 'main.tf': slow + triggered('b', 'azurerm_databricks_access_connector.slow') });
  expect(await interruptWrites(bed, [/slow$/])).toContain('Give the new plan -replace=terraform_data.job,');
  exited(await bed.tf([...APPLY, '-replace=terraform_data.job']), 0);
  expect(bed.read('ran')).toBe('a\nb\n');
});

test('after an interrupt of a plan file, the next step is a new plan', async ({ bed }) => {
  bed.configure(apiSubscription(bed));
  await bed.arrange(['plan', '-out=p']);
  const stderr = await interruptWrites(bed, [/apim\/subscriptions\//], { args: ['apply', '-no-color', 'p'] });
  expect(stderr).toMatch(/make a new plan first\. Before any new apply, check whether Azure has created azurerm_api/);
});
