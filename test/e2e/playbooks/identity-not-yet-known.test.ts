import { expect } from 'vitest';
import { APPLY, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { BUSY, refuseWrites } from '../../support/faults.js';
import { connector, eligibility, hurry, PRINCIPAL, SYSTEM_IDENTITY, withoutIdentity } from '../../support/stacks.js';

const OWNER = 'azurerm_databricks_access_connector.app';

test('finds the owners through a module output, under for_each with awkward keys', async ({ bed }) => {
  const call = `module "m" {\n source = "./m"\n for_each = { "a b" = "one", "\\"é\\"" = "two" }\n name = each.value\n}\n`;
  const module = (body) => `variable "name" {}\n${connector('app', body).replace('name = "app"', 'name = var.name')}`;
  bed.configure(call);
  bed.write({ 'm/main.tf': module('') });
  await bed.arrange(['get']);
  await bed.arrange(['apply', '-auto-approve']);
  // Half of the first step fails in passing.
  refuseWrites(bed, /two$/, BUSY);
  hurry(bed, 'operation-in-progress');
  bed.write({ 'm/main.tf': `${module(SYSTEM_IDENTITY)}output "principal" { value = ${PRINCIPAL} }\n` });
  bed.configure(call + eligibility(bed, 'use', 'each.value.principal', 'for_each = module.m'));
  expect(exited(await bed.tf(APPLY), 0).stderr).toContain(`module.m["\\"é\\""].${OWNER}`);
  expect(bed.azure.schedules).toHaveLength(2);
  await requireCleanPlan(bed);
});

test('under plan, applies nothing and keeps the first step; check finds it too', async ({ bed }) => {
  await withoutIdentity(bed);
  bed.configure(connector('app', SYSTEM_IDENTITY) + eligibility(bed, 'use', PRINCIPAL));
  const { findings } = JSON.parse(exited(await bed.tf(['heal', 'check', '--json']), 2).stdout);
  expect(findings).toMatchObject([{ playbook: 'identity-not-yet-known', verdict: 'repair' }]);
  const { stderr } = exited(await bed.tf(['plan', '-out=p', '--heal=auto', '--heal-plan-out=first']), 1);
  expect(stderr).toContain(`terraform -chdir=${bed.directory} apply ${bed.path('first')}`);
  expect(bed.azure.writes()).toEqual([]);
  await bed.arrange(['apply', 'first']);
  exited(await bed.tf(['plan']), 0);
});

test('refuses when the value does not come from the new identity', async ({ bed }) => {
  await withoutIdentity(bed);
  bed.configure(
    `variable "who" { default = null }\n${connector('app', SYSTEM_IDENTITY)}${eligibility(bed, 'use', 'var.who')}`,
  );
  expect(exited(await bed.tf(APPLY), 1).stderr).toContain(
    'adds no system identity to anything that this value comes from',
  );
  expect(bed.azure.writes()).toEqual([]);
});
