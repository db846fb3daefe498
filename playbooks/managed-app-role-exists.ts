import {
  type Action,
  actionOf,
  ARM_TYPES,
  applicationIn,
  azapiIdOf,
  type AzureReader,
  type Command,
  definePlaybook,
  type Evidence,
  type Finding,
  type Foresight,
  hasArmType,
  judgeEach,
  lastSegment,
  mentions,
  MINUTE,
  objectInPlan,
  refuse,
  type Repair,
  repair,
  type RoleAssignment,
  sameGrant,
  valueOf,
  type Verdict,
  warn,
} from 'tf-heal';
import { noticeIdleRedeploys, parametersFix } from './fixes/application-parameters.js';
import { isApplicationId } from './shared/applications.js';
import { type Duplicates, findDuplicates, UNPROVEN } from './shared/duplicate-assignment.js';
import { describeGrant } from './shared/grants.js';
import { existingAssignmentIn } from '../knowledge/ids.js';
import { planRedeploy } from './shared/redeploy.js';
import { ASSIGNMENTS, findObstacles } from './shared/restorable.js';
import { cannotAsk, isDuplicateGrant } from '../knowledge/signals.js';

const TYPE = 'azurerm_managed_application';
const MANAGED_APPLICATION_OPERATOR = 'c7393b34-138c-406f-901b-d8cf2b17e6ae';
/** How far this machine's clock may be ahead of Azure's. */
const CLOCK_SKEW = 5 * MINUTE;

interface Facts {
  id?: string;
  name?: string;
  /** It is Failed, and the plan has no update of it, so only a forced one could collide. */
  isIdle?: boolean;
}

export default definePlaybook<Facts>({
  id: 'managed-app-role-exists',
  title: "A managed application's template grants a role that is already granted",
  remedy: 'deletes the old role assignment, and deploys again',
  permissions: [
    'Microsoft.Solutions/applications/read',
    ...['read', 'delete', 'write'].map((verb) => `${ASSIGNMENTS}/${verb}`),
  ],
  fix: parametersFix,
  notice: noticeIdleRedeploys,
  lastingFix:
    'Make parameter_values list every parameter that Azure returns, or ignore changes to it, so that the application is not redeployed for nothing. Ask the publisher to give the assignment a fixed name.',
  options: { role: MANAGED_APPLICATION_OPERATOR },

  recognise(diagnostic) {
    const { resourceType, text } = diagnostic;
    const isApplication =
      resourceType === TYPE ||
      isApplicationId(azapiIdOf(diagnostic) ?? '') ||
      (!resourceType &&
        mentions(
          diagnostic,
          'Application (Subscription',
          'ApplianceDeployment',
          'Microsoft.Solutions/',
          'Managed Application "',
        ));
    if (!isApplication || !isDuplicateGrant(diagnostic)) return undefined;
    const id = applicationIn(text);
    return {
      cause:
        "The publisher's template creates a role assignment that already exists under another name, usually from an earlier deployment.",
      commands: id ? lookFor(id) : [],
      facts: { id, name: existingAssignmentIn(text) },
    };
  },

  async foresee(plan, evidence) {
    const kept = (plan.resource_changes ?? []).filter(
      (change) =>
        change.mode === 'managed' &&
        ['update', 'no-op'].includes(actionOf(change)) &&
        hasArmType(objectInPlan(change), ARM_TYPES.application),
    );
    const seen = kept.map(async (resource): Promise<Foresight<Facts>[]> => {
      const { address } = resource;
      const facts = { id: objectInPlan(resource, 'before').id, isIdle: actionOf(resource) === 'no-op' };
      if (facts.isIdle && !(await hasFailed(address, facts.id, evidence))) return [];
      const found = await search(address, facts, evidence);
      if (typeof found === 'string') return [{ address, unchecked: found }];
      if (found.failure) return [{ address, unchecked: cannotAsk(found.failure) }];
      const cause =
        "This update runs the publisher's template again, which may collide with the role it granted before.";
      return found.candidates.length ? [{ address, cause, facts }] : [];
    });
    return (await Promise.all(seen)).flat();
  },

  investigate: judgeEach(judge),
});

async function judge(finding: Finding<Facts>, evidence: Evidence): Promise<Verdict> {
  const { address, diagnostic } = finding;
  const id = finding.facts.id ?? (await evidence.state()).get(address ?? '')?.id ?? '';
  const since = diagnostic && evidence.run.startedAt - CLOCK_SKEW;
  const found = address
    ? await search(address, { ...finding.facts, id }, evidence, since)
    : 'The error names no address.';
  const next = "Find the assignment that the application's identity holds, delete it, and apply again.";
  const commands = id ? lookFor(id) : [];
  if (typeof found === 'string') return refuse(finding, { reason: found, next, commands });

  const azure = await evidence.azure(address);
  const { spared, failure, doubt } = found;
  const candidates = await Promise.all(
    found.candidates.map(async (assignment) => ({
      assignment,
      description: `${await describeGrant(assignment, azure)} is assignment ${lastSegment(assignment.id)}.`,
      brief: await describeBriefly(assignment, id, azure),
      obstacles: await findObstacles(assignment, azure),
    })),
  );
  const listed = [...candidates.map(({ description }) => description), ...spared];
  const [first] = candidates;
  const redeploy = await planRedeploy({ address: address ?? '', id, isUnfinished: !finding.facts.isIdle }, evidence);
  if (first && typeof redeploy === 'string') {
    const reason = `Nothing would grant the role again once it was deleted. ${redeploy}`;
    return diagnostic ? refuse(finding, { reason, evidence: listed, next, commands }) : warn(finding, reason, listed);
  }
  const afterFailure = typeof redeploy === 'string' ? [] : redeploy;
  const then = diagnostic ? afterFailure : [];
  // A plan is often made with fewer rights than its apply, which checks them again.
  const isOpen = first?.obstacles.every(({ isSure }) => !diagnostic && !isSure);
  const isSole = first && isOpen && !failure && (!doubt || doubt === UNPROVEN);
  const reviewable = isSole
    ? toRepair(finding, id, first, [first.description, found.basis, doubt ?? [], spared].flat(), afterFailure)
    : undefined;
  if (!diagnostic) {
    const isProven =
      first && (found.hasCollidedBefore || evidence.deletedBefore().some((old) => sameGrant(old, first.assignment)));
    const reason =
      'Unless tf knows that this assignment has collided before, it deletes it only after the update has failed.';
    if (!isProven || doubt || finding.facts.isIdle) return { ...warn(finding, reason, listed), reviewable };
  }
  if (failure) return refuse(finding, { reason: cannotAsk(failure), evidence: listed, next, commands });
  if (!first)
    return refuse(finding, { reason: 'No assignment that tf may delete matches.', evidence: spared, next, commands });

  const obstacle = first.obstacles.find(({ isSure }) => isSure) ?? first.obstacles[0];
  const reason = doubt ?? obstacle?.reason;
  if (!reason)
    return {
      ...toRepair(finding, id, first, [first.description, found.basis, ...spared], then),
      reviewable,
    };
  if (!diagnostic) return { ...warn(finding, reason, listed), reviewable };
  const remedy = obstacle?.isSure ? 'Ask the publisher to delete it.' : 'Have an owner delete it, and apply again.';
  return refuse(finding, {
    reason,
    reviewable,
    evidence: listed,
    next: doubt ? 'Delete the one that the template grants, and apply again.' : remedy,
    commands: candidates.map(({ assignment }) => ['az', 'role', 'assignment', 'delete', '--ids', assignment.id]),
    choices: candidates
      .filter(({ obstacles }) => !obstacles.some(({ isSure }) => isSure))
      .map((candidate) => {
        const { description, obstacles } = candidate;
        const risks = obstacles.map((one) => one.reason);
        const proposal = toRepair(finding, id, candidate, [description, 'You chose it.'], then);
        const warning = [doubt, ...risks, proposal.warning].filter(Boolean).join(' ');
        const brief = [proposal.brief, ...risks].join(' ');
        // Under auto the pick is the last question, so its label has to carry the risks too.
        return { label: [description, ...risks].join(' '), repair: { ...proposal, warning, brief } };
      }),
  });
}

async function hasFailed(address: string, id: string | undefined, evidence: Evidence): Promise<boolean> {
  return (
    id !== undefined && valueOf(await (await evidence.azure(address)).application(id))?.provisioningState === 'Failed'
  );
}

/** The duplicates, or why they cannot be looked for. */
async function search(
  address: string,
  { id, name }: Facts,
  evidence: Evidence,
  since?: number,
): Promise<Duplicates | string> {
  if (!id) return "Neither the error nor state gives the application's id.";
  if (!isApplicationId(id)) return `${id} is not a managed application.`;
  const azure = await evidence.azure(address);
  const application = await azure.application(id);
  if (application.status === 'unknown') return cannotAsk(application.reason);
  if (application.status === 'absent') return `Azure has no application ${id}.`;
  const [state, role] = [await evidence.state(), String(evidence.options.role)];
  const deletedBefore = evidence.deletedBefore();
  return findDuplicates({ azure, state, id, application: application.value, name, role, since, deletedBefore });
}

function toRepair(
  finding: Finding,
  id: string,
  { assignment, brief }: { assignment: RoleAssignment; brief: string },
  evidence: string[],
  then: Action[],
): Repair {
  const address = finding.address ?? '';
  const { scope, roleDefinitionId, principalId } = assignment;
  return repair(finding, {
    evidence,
    brief,
    actions: [{ kind: 'delete-role-assignment', address, assignment }, ...then],
    expect: [
      { kind: 'application-succeeded', id },
      { kind: 'role-held', grant: { scope, roleDefinitionId, principalId } },
    ],
    warning:
      'The identity lacks this role until the deployment grants it again. If the deployment does not, tf restores the assignment.',
  });
}

async function describeBriefly(grant: RoleAssignment, id: string, azure: AzureReader): Promise<string> {
  const { managedGroup = '', identityNames } = valueOf(await azure.application(id)) ?? {};
  const name =
    identityNames?.[grant.principalId] ?? valueOf(await azure.identityNamesIn(managedGroup))?.get(grant.principalId);
  const holder = name ? `the identity ${name}` : "the application's identity";
  return `Take "${await azure.roleName(grant)}" on ${lastSegment(grant.scope)} from ${holder}, until the next deployment grants it again.`;
}

const lookFor = (id: string): Command[] => [
  ['az', 'managedapp', 'show', '--ids', id, '--query', 'managedResourceGroupId'],
  ['az', 'role', 'assignment', 'list', '--scope', id, '--output', 'table'],
];
