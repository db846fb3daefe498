// The project in which the manual's examples run. docs/contributing/docs.md lists the names that it offers them.
import { cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { tool } from '../../scripts/tools.js';
import { remember } from '../azure-simulator/snapshot.js';
import { TF } from './bed.js';
import { APPLY, exited } from './e2e.js';

export const SUBNET = 'azurerm_subnet.app';

const MAIN = `variable "team" { default = "none" }
module "network" { source = "./network" }
resource "azurerm_subnet" "app" {
  name = "app"
  resource_group_name = "rg-app"
  virtual_network_name = "hub"
  address_prefixes = ["10.0.1.0/24"]
}
`;
const PLAIN = 'resource "terraform_data" "this" {}\n';

/**
 * Returns a function for each of two moments, which puts the project, its journal and Azure back to that moment.
 * At `beforeHeal`, Azure has the subnet and state lacks it. At `afterHeal`, tf has imported it. Both have a `tfplan`.
 */
export async function arrangeSample(bed) {
  for (const [name, path] of Object.entries({ 'tf-heal': TF, terragrunt: tool('terragrunt'), mkdir: '/bin/mkdir' }))
    symlinkSync(path, join(bed.root, 'bin', name));
  bed.configure(MAIN);
  bed.write({ 'network/main.tf': PLAIN, 'prod.tfvars': 'team = "prod"\n', '../units/.git/HEAD': '' });
  for (const unit of ['network', 'app'])
    bed.write({ [`../units/live/prod/${unit}/main.tf`]: PLAIN, [`../units/live/prod/${unit}/terragrunt.hcl`]: '' });
  const network = bed.azure.addResource(`${bed.azure.group}/providers/Microsoft.Network/virtualNetworks/hub`);
  const properties = { addressPrefix: '10.0.1.0/24', privateLinkServiceNetworkPolicies: 'Enabled' };
  bed.azure.addResource(`${network.id}/subnets/app`, { properties });
  bed.azure.addAssignment({ principalId: bed.azure.caller.objectId, role: 'Owner' });
  Object.assign(bed.env, {
    // With the hashes that init would write, each later command would spend seconds checking the provider.
    TF_CLI_ARGS_init: '-lockfile=readonly',
    LOCK_ID: '4f2a1c00-1111-4222-8333-444444444444',
    SUBSCRIPTION_ID: bed.azure.subscriptionId,
    APPLY_IDENTITY: bed.azure.caller.objectId,
  });

  await bed.arrange(['get']);
  const { stdout, stderr } = exited(await bed.terraform(APPLY), 1);
  bed.write({ 'apply.log': stdout + stderr });
  await bed.arrange(['plan', '-out=tfplan']);
  const beforeHeal = keep(bed, 'before');
  exited(await bed.tf([...APPLY, `--heal-allow=already-exists:${SUBNET}`, '--heal-report=report.json']), 0);
  bed.env.RUN_ID = JSON.parse(bed.read('report.json')).id;
  exited(await bed.tf(['plan', '--heal=reviewed', '-out=tfplan']), 0);
  return { beforeHeal, afterHeal: keep(bed, 'after') };
}

function keep(bed, name) {
  mkdirSync(bed.journalDirectory, { recursive: true });
  const copy = (from, to) => {
    for (const folder of ['work', 'units', 'journal']) {
      rmSync(join(to, folder), { recursive: true, force: true });
      cpSync(join(from, folder), join(to, folder), { recursive: true, preserveTimestamps: true });
    }
  };
  copy(bed.root, join(bed.root, name));
  const restoreAzure = remember([bed.azure.resources, bed.azure.assignments]);
  return () => {
    copy(join(bed.root, name), bed.root);
    restoreAzure();
  };
}
