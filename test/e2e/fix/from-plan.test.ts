import { expect } from 'vitest';
import { providerBlock } from '../../support/bed.js';
import { APPLY, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { commit, writeFix } from '../../support/patches.js';
import { hook } from '../../support/stacks.js';

const group = (name, body) =>
  `resource "azurerm_resource_group" "${name}" {\nname = "rg-${name}-\${var.stage}"\n${body}\n}\n`;

const grant = ({ azure }, name, body) =>
  `resource "azurerm_role_assignment" "${name}" {\nscope = "${azure.group}"\nrole_definition_name = "Reader"\n${body}\n}\n`;

const GRANT = `variable "scope" {}
variable "principals" {}
resource "azurerm_role_assignment" "reader" {
  for_each = var.principals
  scope = var.scope
  role_definition_name = "Reader"
  principal_id = each.value
  timeouts {
    create = var.patience
  }
}
variable "patience" {}
`;

const STACK = `variable "stage" {}
variable "deployer" {}
variable "auditor" {}
variable "patience" { default = "5m" }
${group('kept', 'location = "westeurope"')}
resource "azurerm_user_assigned_identity" "app" {
  name = "app"
  resource_group_name = "rg-app"
  location = "westeurope"
}
data "azurerm_resource_group" "app" {
  name = "rg-app"
}
locals {
  principals = {
    app = azurerm_user_assigned_identity.app.client_id
    deployer = var.deployer
  }
}
module "wrong" {
  source = "./grant"
  scope = data.azurerm_resource_group.app.id
  principals = local.principals
  patience = var.patience
}
module "existing" {
  source = "./grant"
  scope = data.azurerm_resource_group.app.id
  principals = { auditor = var.auditor }
  patience = var.patience
}
`;

test('corrects wrong principals, and gives commands that import what exists into this state alone', async ({ bed }) => {
  const { azure } = bed;
  azure.graphReadable = true;
  const [deployer, existing] = [azure.addPrincipal(), azure.addAssignment()];
  azure.ensureGroup(`${azure.subscription}/resourceGroups/rg-kept-prod`);
  const values = (stage, id) =>
    `stage = "${stage}"\ndeployer = "${id}" # the pipeline\nauditor = "${existing.principalId}"\n`;
  bed.configure(STACK);
  bed.write({
    'grant/main.tf': GRANT,
    'prod.tfvars': values('prod', deployer.appId),
    'dev.tfvars': values('dev', deployer.id),
  });
  await bed.arrange(['get']);
  await commit(bed);
  const PROD = `-var-file=${bed.path('prod.tfvars')}`;
  const failed = exited(await bed.terraform([...APPLY, PROD, '-var=patience=3s']), 1);
  for (const fault of ['already exists', 'RoleAssignmentExists', 'PrincipalNotFound'])
    expect(failed.stderr).toContain(fault);

  const { stdout, stderr } = await writeFix(bed, [PROD]);
  expect(stdout).not.toContain('import');
  expect(stdout).toMatch(/^\+ +app += azurerm_user_assigned_identity.app.principal_id$/m);
  expect(stdout).toContain(`+deployer = "${deployer.id}" # the pipeline`);
  expect(exited(await bed.tf(['heal', 'fix', PROD]), 0).stdout).toBe('');

  // The first leaves the other object, and so exits 1.
  const commands = stderr.match(/(?<=Run once +)\S.*/g);
  const codes = [];
  for (const command of commands)
    codes.push((await bed.spawn('sh', ['-c', `${command} -auto-approve`], { cwd: bed.root }).finished).code);
  expect(codes).toEqual([1, 0]);
  await requireCleanPlan(bed, [PROD]);
});

test('refuses what would reach further, and a file that changed meanwhile', async ({ bed }) => {
  const { azure } = bed;
  azure.graphReadable = true;
  const [principal, other] = [azure.addPrincipal(), azure.addPrincipal()];
  const held = azure.addAssignment();
  bed.configure(
    `variable "stage" {}\nlocals {\nclient = "${principal.appId}"\n}\noutput "client" {\nvalue = local.client\n}\n` +
      grant(bed, 'good', `principal_id = "${other.appId}"`) +
      grant(bed, 'shared', 'principal_id = local.client') +
      grant(bed, 'held', `principal_id = "${held.principalId}"`),
  );
  await commit(bed);
  await bed.arrange(['plan', '-var=stage=prod', '-out=saved.tfplan']);

  const result = JSON.parse(exited(await bed.tf(['heal', 'fix', 'saved.tfplan', '--json']), 2).stdout);
  expect(Object.fromEntries(result.fixes.map((fix) => [fix.address.split('.')[1], fix]))).toMatchObject({
    good: { status: 'proved' },
    shared: { refusals: [expect.stringContaining('local.client has other uses')] },
    held: {
      status: 'advice',
      commands: [
        expect.stringMatching(
          /PLAN_VAR_FLAGS.* apply --heal-allow=role-assignment-exists:azurerm_role_assignment.held/,
        ),
      ],
    },
  });
  expect([result.diff.match(/^\+(?!\+).*/gm), result.applyWith]).toEqual([
    [expect.stringContaining(other.id)],
    'git apply',
  ]);
  expect(await bed.git(['status', '--porcelain'])).toBe('');

  const env = hook(bed, `case "$1" in -chdir=*scratch*copy*) echo "# mine" > "${bed.path('main.tf')}";; esac`);
  const raced = exited(
    await bed.tf(['heal', 'fix', '-var=stage=prod', '-target=azurerm_role_assignment.good', '--write'], { env }),
    1,
  );
  expect(raced.stderr).toContain('no file was changed: main.tf changed during the proof');
  expect(bed.read('main.tf')).toBe('# mine\n');
});

test('takes a plan for review, under -chdir to a folder with a space, in files from Windows', async ({ bed }) => {
  const { azure } = bed;
  const ROOT = 'prod é/app';
  const inRoot = (...args) => [`-chdir=${ROOT}`, ...args];
  azure.graphReadable = true;
  const [held, principal] = [azure.addAssignment(), azure.addPrincipal()];
  bed.configure(grant(bed, 'held', `principal_id = "${held.principalId}"`), providerBlock(), ROOT);
  await commit(bed);
  exited(await bed.tf(inRoot('plan', '-out=review.tfplan'), { env: { TF_HEAL: 'reviewed' } }), 0);
  const before =
    `\ufeff# Für später\n${grant(bed, 'wrong', `principal_id = "${principal.appId}"`)}# no line end`.replaceAll(
      '\n',
      '\r\n',
    );
  bed.write({ [`${ROOT}/grants.tf`]: before });

  // In a new shell, which has no TF_HEAL.
  const { stdout } = exited(await bed.tf(inRoot('heal', 'fix', 'review.tfplan')), 2);
  await bed.git(['apply'], stdout);
  expect(bed.read(`${ROOT}/grants.tf`)).toBe(before.replace(principal.appId, principal.id));
});

test("a team's playbook that asks for an import block gets a command that works in its place", async ({ bed }) => {
  const id = bed.azure.ensureGroup(`${bed.azure.subscription}/resourceGroups/rg-kept-prod`);
  bed.configure(`variable "stage" {}\n${group('kept', 'location = "westeurope"')}`);
  bed.write({
    'prod.tfvars': 'stage = "prod"\n',
    '.tf-heal.yaml': 'playbooks: [adopt.mjs]\ndeny: [already-exists]\n',
    'adopt.mjs': `const address = 'azurerm_resource_group.kept';
export default {
  id: 'adopt', title: 'It exists', permissions: [], lastingFix: 'Adopt it.', recognise() {}, investigate() {},
  notice: () => [{ address, cause: 'It exists.', facts: {} }],
  fix: () => ({ advice: 'Adopt it.', patches: [{ summary: 'Import it.',
    edits: [{ kind: 'import', address, id: '${id}' }], outcomes: [{ address, becomes: 'imported', mayUpdate: false }] }] }),
};`,
  });
  const { stdout, stderr } = exited(await bed.tf(['heal', 'fix', '-var-file=prod.tfvars', '--write']), 0);
  expect([stdout, bed.files()]).toEqual(['', expect.not.arrayContaining(['imports.tf'])]);
  exited(await bed.spawn('sh', ['-c', /Run once +(.*)/.exec(stderr)[1]], { cwd: bed.root }).finished, 0);
  expect(bed.state()).toMatchObject({ 'azurerm_resource_group.kept': { id } });
});
