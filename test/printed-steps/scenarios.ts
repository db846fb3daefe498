// For each playbook that does more than wait, a pipeline that stops with printed steps.
//
// `arrange` applies what is there already, and writes the configuration that is to fail. It returns the `address` that
// fails, `fail` to set the fault, and `heal` where the flags of the heal are not simply `--heal-allow=PLAYBOOK`.
// The pipeline has `flags`, and `stopsAt` its apply unless it says otherwise. `ways` is given where a stop has other than those two.
import { useAzureBackend } from '../support/azurite.js';
import { BUSY, refuseReadBack, refuseWrites, rewriteDuringApply } from '../support/faults.js';
import { prepareScenario } from '../support/scenarios.js';
import {
  APPLICATION,
  adopt,
  applicationId,
  churningAssignment,
  connector,
  connectorId,
  data,
  expireEligibilities,
  hurry,
  provisioner,
} from '../support/stacks.js';
import { SCRIPT_LOG } from './site.js';

const CONNECTOR = 'azurerm_databricks_access_connector';
const NVA = 'azurerm_managed_application.nva';
const AUTO = () => ['--heal=auto'];

/** The failure that the other tests and the benchmark use for this playbook. */
const usual = (playbook, address, heal) => async (bed) => {
  const { fail } = await prepareScenario(bed, playbook);
  hurry(bed, 'inconsistent-result');
  return { address, fail, heal };
};

export const SCENARIOS = [
  {
    playbook: 'state-not-saved',
    ways: ['next'],
    async arrange(bed) {
      const backend = await useBackend(bed);
      hurry(bed, 'state-not-saved');
      const fail = (printed) => {
        backend.refuses = () => bed.read(SCRIPT_LOG) !== '' && !printed().includes('for the backend to answer');
      };
      return { backend, fail };
    },
  },
  {
    playbook: 'state-locked',
    flags: ['-lock-timeout=0s'],
    async arrange(bed) {
      const backend = await useBackend(bed);
      let id;
      return {
        backend,
        fail: async () => (id = await backend.hold()),
        heal: () => [`--heal-allow=state-locked:${id}`],
      };
    },
  },
  {
    playbook: 'state-locked',
    variant: 'a lease with no metadata',
    stopsAt: 'plan',
    flags: ['-lock-timeout=0s'],
    async arrange(bed) {
      const backend = await useBackend(bed);
      // Only a stop tells the name of such a lease, so the end to compare with is that of a holder that lets go.
      return { backend, fail: () => backend.hold(null), heal: () => backend.breakLease().then(() => []) };
    },
  },
  {
    // Its repair needs no approval, so only a dry run stops for it.
    playbook: 'needs-init',
    stopsAt: 'plan',
    flags: ['--heal=dry-run'],
    usesChdir: true,
    arrange(bed) {
      bed.write({ 'main.tf': 'module "m" {\n source = "./m"\n}\n', 'm/main.tf': data('a'), '.terraform.lock.hcl': '' });
      return { address: 'module.m' };
    },
  },
  {
    playbook: 'pim-orphaned',
    stopsAt: 'plan',
    async arrange(bed) {
      await expireEligibilities(bed, { count: 2, expired: 1 });
      return { address: 'azurerm_pim_eligible_role_assignment.team' };
    },
  },
  {
    // Terraform cannot import an assignment whose request is over 45 days old, and only a plan shows that.
    playbook: 'pim-exists',
    ways: ['next'],
    async arrange(bed) {
      const { fail } = await prepareScenario(bed, 'pim-exists');
      return { address: 'azurerm_pim_eligible_role_assignment.exists', fail: () => (fail().requestAgedOut = true) };
    },
  },
  {
    playbook: 'managed-app-role-exists',
    async arrange(bed) {
      await prepareScenario(bed, 'managed-app-role-exists');
      bed.write({ 'main.tf': APPLICATION.replace('first-password', 'second-password') });
      return { address: NVA };
    },
  },
  {
    playbook: 'role-assignment-exists',
    workspace: 'prod',
    arrange: usual('role-assignment-exists', 'azurerm_role_assignment.exists'),
  },
  {
    playbook: 'identity-not-yet-known',
    stopsAt: 'plan',
    arrange: usual('identity-not-yet-known', 'azurerm_pim_eligible_role_assignment.use'),
  },
  {
    // It averts no failure, so no apply stops for it, not even a dry run. `tf heal check` prints its steps.
    playbook: 'role-assignment-churn',
    stopsAt: 'check',
    ways: ['byHand'],
    neverSettles: true,
    async arrange(bed) {
      const { text, ids } = churningAssignment(bed);
      bed.configure(text);
      await adopt(bed, ids(''));
      bed.azure.policyTags.set(connectorId(bed, 'up').toLowerCase(), { owner: 'policy' });
      bed.configure(text.replace('default = "old"', 'default = "new"'));
      return { address: 'azurerm_role_assignment.reader', heal: () => ['--heal-preflight'] };
    },
  },
  { playbook: 'soft-deleted', arrange: usual('soft-deleted', 'azurerm_key_vault.app') },
  { playbook: 'already-exists', usesChdir: true, arrange: usual('already-exists', `${CONNECTOR}.exists`) },
  {
    // It only waits. The stop is for the import of the object that the retry then meets.
    playbook: 'inconsistent-result',
    arrange: usual('inconsistent-result', `${CONNECTOR}.vanishes`, AUTO),
  },
  {
    // A new plan is all of its repair. Its other value needs a review, so the end to compare with is that of an apply
    // that finds the file as the script has left it.
    playbook: 'inconsistent-final-plan',
    variant: 'with a triggered replacement still to do',
    binary: 'terraform-1.5',
    healsAt: 'unreviewed',
    ways: ['next'],
    async arrange(bed) {
      const follower = (waitsFor) =>
        data(
          'follower',
          `depends_on = [${waitsFor}]\nlifecycle {\ncreate_before_destroy = true\nreplace_triggered_by = [terraform_data.trigger]\n}\n${provisioner(`echo follower >> ${SCRIPT_LOG}`)}`,
        );
      bed.write({ 'trigger.tf': data('trigger', 'input = 1') + follower('') });
      await bed.arrange(['apply', '-auto-approve']);
      bed.write({ 'trigger.tf': data('trigger', 'input = 2') + follower('terraform_data.reader') });
      // The file is outside the checkout, so a new agent finds it as the script left it.
      rewriteDuringApply(bed, '../value');
      return { address: 'terraform_data.reader' };
    },
  },
  {
    playbook: 'provider-not-registered',
    variant: 'in a dry run',
    flags: ['--heal=dry-run', '--heal-allow=provider-not-registered'],
    async arrange(bed) {
      const { fail } = await prepareScenario(bed, 'provider-not-registered');
      // What the first apply gets done makes the plan file stale.
      bed.write({ 'early.tf': data('early') });
      return { address: 'azurerm_user_assigned_identity.unregistered', fail };
    },
  },
  {
    playbook: 'resource-failed',
    workspace: 'prod',
    async arrange(bed) {
      bed.azure.offer.grants = false;
      bed.configure(APPLICATION);
      await bed.arrange(['apply', '-auto-approve']);
      return {
        address: NVA,
        fail: () => (bed.azure.resource(applicationId(bed)).properties.provisioningState = 'Failed'),
      };
    },
  },
  {
    playbook: 'half-created',
    variant: 'with a follow-up plan',
    flags: ['--heal=reviewed', '--heal-plan-out=next.tfplan'],
    ways: ['another', 'byHand', 'next'],
    arrange(bed) {
      bed.configure(connector('half'));
      hurry(bed, 'operation-in-progress');
      return { address: `${CONNECTOR}.half`, fail: () => refuseReadBack(bed, connectorId(bed, 'half')) };
    },
  },
  {
    // No terraform command blanks an attribute in state.
    playbook: 'update-not-sent',
    ways: ['next'],
    async arrange(bed) {
      bed.azure.addResource(`${bed.azure.group}/providers/Microsoft.ApiManagement/service/apim`);
      const token = (version) => `resource "azurerm_api_management_named_value" "token" {
  name = "token"
  resource_group_name = "rg-app"
  api_management_name = "apim"
  display_name = "token-${version}"
  secret = true
  value = "secret-value-${version}"
}
`;
      bed.configure(token(1));
      await bed.arrange(['apply', '-auto-approve']);
      bed.configure(token(2));
      hurry(bed, 'operation-in-progress');
      return { address: 'azurerm_api_management_named_value.token', fail: () => refuseWrites(bed, /\/token$/, BUSY) };
    },
  },
];

async function useBackend(bed) {
  bed.write({ 'main.tf': data('old') });
  const backend = await useAzureBackend(bed);
  await bed.arrange(['apply', '-auto-approve']);
  return backend;
}
