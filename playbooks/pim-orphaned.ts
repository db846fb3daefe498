import {
  actionOf,
  asString,
  definePlaybook,
  type Evidence,
  findChange,
  findDeclaration,
  type Grant,
  judgeEach,
  refuse,
  repair,
  sameGrant,
  warn,
} from 'tf-heal';
import { orphanedScheduleFix } from './fixes/pim.js';
import { creationsOf, familyOf, isDirect, parsePimId, PIM_TYPES } from './shared/grants.js';
import { cannotAsk } from '../knowledge/signals.js';

// Any other tail is a failed call to Azure, and says nothing of the assignment.
const ORPHAN =
  /retrieving(?:RoleManagementPolicy|PIMRoleAssignment):\(PrincipalId.{0,2000}?RoleDefinitionId"?[^")]*"?\):(?:<nil>|$)/;
const WHOLE = /\(Principal Id "([^"]*)" \/ Scope "([^"]*)" \/ Role Definition Id "([^"]*)"\): <nil>/;

interface Facts {
  grant?: Grant;
}

export default definePlaybook<Facts>({
  id: 'pim-orphaned',
  title: 'The provider cannot find a PIM assignment that is in state',
  remedy: 'removes the expired PIM assignment from state, so that the apply creates it again',
  permissions: [
    'roleEligibilitySchedules',
    'roleEligibilityScheduleInstances',
    'roleAssignmentSchedules',
    'roleAssignmentScheduleInstances',
  ].map((collection) => `Microsoft.Authorization/${collection}/read`),
  fix: orphanedScheduleFix,
  lastingFix:
    'Upgrade azurerm to 3.104 or later, which drops an expired assignment from state by itself. Remove from the configuration any access that was meant to end.',

  recognise(diagnostic) {
    const { address, resourceType, text } = diagnostic;
    if (!ORPHAN.test(text.replaceAll(' ', '')) || (resourceType && !PIM_TYPES.includes(resourceType))) return undefined;
    const [, principalId, scope, roleDefinitionId] = WHOLE.exec(text) ?? [];
    return {
      cause: 'It has probably expired or been removed, and this provider version fails instead of noticing.',
      commands: address ? [['terraform', 'state', 'rm', address]] : [],
      // A pasted log loses `<nil>` to Markdown. That is enough to explain it, and not enough to act on.
      facts: { grant: parsePimId(`${scope}|${roleDefinitionId}|${principalId}`) },
    };
  },

  foresee(plan) {
    const vanished = new Set(
      plan.resource_drift?.filter((drift) => actionOf(drift) === 'delete').map(({ address }) => address),
    );
    return creationsOf(plan, ...PIM_TYPES)
      .filter(({ address }) => vanished.has(address))
      .map(({ address }) => ({ address, cause: 'The assignment has expired or was removed in Azure.', facts: {} }));
  },

  investigate: judgeEach(async (finding, evidence) => {
    if (!finding.diagnostic) {
      return warn(
        finding,
        'This apply grants the access again. If it was meant to end, remove it from the configuration.',
        ['State had it, and the refresh found it gone.'],
      );
    }
    const { grant } = finding.facts;
    const instance = (await evidence.state()).get(finding.address ?? '');
    const stored = parsePimId(instance?.id);
    if (!grant || !instance?.id || !stored || !sameGrant(grant, stored)) {
      return refuse(finding, {
        reason: 'State does not hold the assignment that the error names at this address.',
        next: 'Compare the error with `terraform state show`.',
      });
    }

    const azure = await evidence.azure(instance.address);
    const schedules = await azure.schedules(familyOf(instance.type), grant.scope);
    const isDestroy = evidence.run.command === 'destroy' || /^(?:1|t|true)$/i.test(evidence.run.flag('destroy') ?? '');
    if (schedules.status === 'unknown') {
      // If the provider is wrong, the create that follows collides and says so. With no create, the access stays unseen.
      const isSafe = schedules.isUnasked && !isDestroy && (await isStillWanted(instance.address, grant, evidence));
      if (!isSafe) {
        return refuse(finding, {
          reason: cannotAsk(schedules.reason),
          evidence: schedules.isUnasked
            ? [
                "tf does not rely on the provider's error alone, since no plan shows that this same assignment would be created again.",
              ]
            : [],
          next: 'Check in the portal that the assignment is gone, and only then remove it from state.',
          commands: finding.commands,
        });
      }
    }
    const live = schedules.status === 'found' && schedules.value.find((one) => sameGrant(one, grant) && isDirect(one));
    if (live) {
      return refuse(finding, {
        reason: 'Azure still has this assignment, so removing it from state would lose track of it.',
        evidence: [
          `Its schedule is ${live.status ?? 'listed'}${live.startDateTime ? ` and starts ${live.startDateTime}` : ''}.`,
        ],
        next: 'Upgrade azurerm to 3.104 or later, which reads such schedules.',
      });
    }
    return repair(finding, {
      evidence: [
        schedules.status === 'found'
          ? `Azure lists no schedule and no instance for ${grant.principalId} in this role at ${grant.scope}.`
          : `The provider found no match. tf did not ask Azure itself: ${schedules.reason}`,
      ],
      actions: [{ kind: 'forget', address: instance.address, id: instance.id }],
      warning: isDestroy ? undefined : 'The access will be granted again, even if its expiry was deliberate.',
    });
  }),
});

/** Whether the configuration makes this very assignment again once state has forgotten it. */
async function isStillWanted(address: string, grant: Grant, evidence: Evidence): Promise<boolean> {
  const plan = await evidence.unrefreshedPlan();
  const change = plan && findChange(plan, address);
  if (!plan || plan.errored || !change || !['no-op', 'update'].includes(actionOf(change))) return false;
  // Under ignore_changes the plan keeps the old value, while a create would take the configured one.
  const expressions = findDeclaration(plan, address)?.expressions as
    Record<string, { constant_value?: unknown }> | undefined;
  const configured = (name: string) =>
    asString(expressions?.[name]?.constant_value ?? change.change.after?.[name]) ?? '';
  return sameGrant(grant, {
    scope: configured('scope'),
    roleDefinitionId: configured('role_definition_id'),
    principalId: configured('principal_id'),
  });
}
