import { readFileSync, symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { useHttpBackend } from '../support/backend.js';
import { APPLY, exited, requireCleanPlan, test } from '../support/e2e.js';
import { connector, connectorId, data, flaky, hook } from '../support/stacks.js';

const ALLOW = [...APPLY, '--heal-allow=already-exists'];
const WATCH =
  'case " $* " in *" plan "*) for file in "$WATCHED"/*.tf; do echo "$file"; done >> "$WATCHED/../seen";; esac';

/** The configuration files that another run would have found in the working directory, during each of tf's plans. */
async function filesSeenDuring(bed, args, env) {
  exited(await bed.tf(args, { env: { ...hook(bed, WATCH), WATCHED: bed.directory, ...env } }), 0);
  return [...new Set(bed.read('../seen').trim().split('\n'))].map((path) => path.split('/').pop());
}

test("keeps one workspace's import out of the directory that the others share", async ({ bed }) => {
  bed.configure(connector('c').replace('name = "c"', 'name = "c-${terraform.workspace}"'));
  bed.write({ 'terraform.tfstate.d/dev/.keep': '' });
  bed.azure.addResource(connectorId(bed, 'c-dev'));
  expect(await filesSeenDuring(bed, ALLOW, { TF_WORKSPACE: 'dev' })).toEqual(['main.tf', 'provider.tf']);
  expect([Object.keys(bed.state('terraform.tfstate.d/dev/terraform.tfstate')).length, bed.state()]).toEqual([1, {}]);
});

test('finds ../ where terraform does, when -chdir names a link', async ({ bed }) => {
  flaky(bed, '');
  await bed.arrange(['plan', '-out=../p']);
  symlinkSync(bed.directory, bed.path('../home/link'));
  exited(await bed.tf(['-chdir=home/link', 'apply', '../p'], { cwd: bed.root }), 0);
  expect(bed.journal()).toMatchObject([{ outcome: 'healed', directory: bed.directory }]);
});

test('keeps an override out of it too', async ({ bed }) => {
  const stamp = data('stamp', 'input = timestamp()');
  bed.write({ 'main.tf': stamp });
  await bed.arrange(APPLY);
  flaky(bed, stamp, { after: 'terraform_data.stamp' });
  expect(await filesSeenDuring(bed, APPLY)).toEqual(['main.tf']);
});

test.for(['terraform', 'terraform-1.5', 'tofu'])(
  'plans in a temporary copy with ../ paths, -chdir and a remote backend, on %s',
  async (binary, { startBed }) => {
    const bed = await startBed({ binary });
    const call =
      'variable "v" {}\nmodule "m" {\n source = "../shared"\n v = "${var.v}-${file("../name")}-${basename(path.cwd)}"\n}\n';
    bed.write({ '../shared/main.tf': 'variable "v" {}\n', '../name': 'up', '../values': 'v = "x"\n', 'main.tf': call });
    const backend = await useHttpBackend(bed);
    bed.configure(call);
    const required = readFileSync(bed.path('provider.tf'), 'utf8').split('provider "azurerm"')[0];
    bed.write({ '../shared/main.tf': `${required}variable "v" {}\n${connector('c', 'tags = { v = var.v }')}` });
    const { id } = bed.azure.addResource(connectorId(bed, 'c'));
    const args = ['-chdir=../work', ...ALLOW, '-var-file=../values'];
    exited(await bed.tf(args, { cwd: bed.path('../home') }), 0);
    expect(bed.azure.resource(id).tags).toEqual({ v: 'x-up-home' });
    expect(backend.addresses()).toEqual(['azurerm_databricks_access_connector.c']);
    expect([bed.files().includes('terraform.tfstate'), bed.files('../tmp')]).toEqual([false, []]);
  },
);

test('applies no plan in which abspath() gave the temporary copy', async ({ bed }) => {
  bed.configure(connector('c') + data('here', 'input = [abspath("."), azurerm_databricks_access_connector.c.id]'));
  bed.azure.addResource(connectorId(bed, 'c'));
  exited(await bed.tf(ALLOW), 0);
  expect(bed.state()['terraform_data.here'].input.value[0]).toBe(bed.directory);
  await requireCleanPlan(bed);
});
