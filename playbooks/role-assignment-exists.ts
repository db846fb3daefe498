import {
  actionOf,
  assignmentId,
  azapiIdOf,
  type AzureReader,
  definePlaybook,
  type Evidence,
  findChange,
  type Finding,
  type Foresight,
  type Grant,
  grantKey,
  groupBy,
  isWithin,
  judgeEach,
  lastSegment,
  type Lookup,
  mentions,
  MINUTE,
  objectInPlan,
  parseAddress,
  type Plan,
  refuse,
  repair,
  type RoleAssignment,
  sameGrant,
  SECOND,
  sameId,
  toImportId,
  valueOf,
  type Verdict,
} from 'tf-heal';
import { existingAssignmentFix } from './fixes/import.js';
import { grantsCreated, isHandedOver, readGrant, ROLE_ASSIGNMENT } from './shared/grants.js';
import { readHistory } from './shared/history.js';
import { findOwnership, READ_LOG, recentSince, toAdoption } from './shared/orphan.js';
import { findHolder, findHolderOfAnyRole } from './shared/holders.js';
import { mayHoldRole } from '../knowledge/grants-in-groups.js';
import { existingAssignmentIn } from '../knowledge/ids.js';
import { applyAfter, describeTemporary, findTemporary, rulesOutActivation } from './shared/pim-access.js';
import { cannotAsk, isDuplicateGrant, isOwnObject } from '../knowledge/signals.js';

const CAUSE =
  'Azure already has an assignment of this role to this principal at this scope, and state lacks it at this address.';

/** The provider neither reads it nor updates it. */
const SKIP_CHECK = 'skip_service_principal_aad_check';

interface Facts {
  name?: string;
}

export default definePlaybook<Facts>({
  id: 'role-assignment-exists',
  title: 'A role assignment already exists',
  remedy: 'imports the role assignment',
  permissions: [
    ...['roleAssignments', 'roleDefinitions', 'roleAssignmentSchedules', 'roleAssignmentScheduleInstances'].map(
      (collection) => `Microsoft.Authorization/${collection}/read`,
    ),
    READ_LOG,
  ],
  findsOrphans: true,
  fix: existingAssignmentFix,
  lastingFix: 'Declare each role assignment in one place only, and import an existing assignment into one state only.',

  recognise(diagnostic) {
    const { address, resourceType, status, text } = diagnostic;
    // Entra's PIM uses the same code, with a 400.
    const azapiId = azapiIdOf(diagnostic);
    let isAssignment = status !== 400 && !mentions(diagnostic, 'Deployment', 'Schedule');
    if (azapiId) isAssignment = /\/roleAssignments\/[^/]*$/i.test(azapiId);
    else if (resourceType && resourceType !== 'azapi_resource') isAssignment = resourceType === ROLE_ASSIGNMENT;
    if (!isAssignment || !isDuplicateGrant(diagnostic)) return undefined;
    const name = existingAssignmentIn(text);
    const commands = [
      ['az', 'role', 'assignment', 'list', '--scope', 'SCOPE', '--assignee', 'PRINCIPAL_ID', '--role', 'ROLE_NAME'],
      ['terraform', 'import', address ?? 'ADDRESS', assignmentId('SCOPE', name ?? 'NAME')],
    ];
    return { cause: CAUSE, commands: name ? commands.slice(1) : commands, facts: { name } };
  },

  async foresee(plan, evidence) {
    const state = await evidence.state();
    const seen = grantsCreated(plan, 'plain').map(async ({ change, grant: planned }): Promise<Foresight<Facts>[]> => {
      const { address } = change;
      const azure = await evidence.azure(address);
      const { scope, principalId } = planned;
      if (scope && principalId && !(await mayHoldRole(azure, scope, principalId))) return [];
      const grant = await readGrant(change, azure);
      if (!grant) return [{ address, unchecked: 'Its scope, role or principal is known only after apply.' }];
      const existing = grant.status === 'found' ? await findExisting(azure, grant.value) : grant;
      if (existing.status === 'unknown') return [{ address, unchecked: cannotAsk(existing.reason) }];
      if (existing.status === 'absent') return [];
      const heldAs = findHolder(state, 'active', existing.value)?.id ?? existing.value.id;
      return isHandedOver(plan, state, heldAs) ? [] : [{ address, cause: CAUSE, facts: {} }];
    });
    return (await Promise.all(seen)).flat();
  },

  investigate: judgeEach(judge),
});

async function judge(finding: Finding<Facts>, evidence: Evidence): Promise<Verdict> {
  const { address, commands } = finding;
  const byHand = { next: 'Find the assignment, and import it if it is yours.', commands };
  const [plan, azure] = await Promise.all([evidence.plan(), evidence.azure(address)]);
  const change = plan && address ? findChange(plan, address) : undefined;
  const { grant: declared, name: plannedName } = change ? objectInPlan(change) : {};
  const scope = declared?.holding === 'plain' && declared.scope;
  if (!plan || !address || !change || !scope)
    return refuse(finding, { reason: 'No plan shows which role assignment this is.', ...byHand });
  if (actionOf(change) !== 'create') {
    return refuse(finding, {
      reason: 'The assignment is being replaced, and collides with the one it replaces.',
      next: 'Remove create_before_destroy from it.',
    });
  }

  const grant = await readGrant(change, azure);
  const named = finding.facts.name && assignmentId(scope, finding.facts.name);
  const existing = grant?.status === 'found' ? await findExisting(azure, grant.value, named) : grant;
  const home = assignmentId(scope, '');
  if (existing?.status === 'absent' && [...evidence.run.destroyedIds].some((id) => isWithin(id, home))) {
    return repair(finding, {
      evidence: [
        'It is gone now, and this run deleted an assignment at that scope: the create reached Azure before the delete had taken effect.',
      ],
      actions: [
        { kind: 'wait', reason: 'the delete to take effect', pause: 5 * SECOND, patience: 5 * MINUTE, retries: 2 },
      ],
    });
  }
  // With no credential, Azure's own naming of it is enough: the import's plan shows whether it is the same grant.
  const isTaken = existing?.status === 'unknown' && existing.isUnasked;
  const name = existing?.status === 'found' ? lastSegment(existing.value.id) : isTaken && finding.facts.name;
  if (!name) {
    const reason =
      existing?.status === 'unknown'
        ? cannotAsk(existing.reason)
        : 'Azure lists no assignment with exactly this scope, role and principal.';
    return refuse(finding, { reason, ...byHand });
  }
  const id = assignmentId(scope, name);
  const state = await evidence.state();
  const planned = grant && valueOf(grant);
  const owner =
    state.findOwners(id)[0] ??
    (planned
      ? findHolder(state, 'active', planned)
      : findHolderOfAnyRole(state, 'active', scope, declared.principalId ?? ''));
  if (owner) {
    return refuse(finding, {
      reason: `State already has this assignment as ${owner.address}, and destroying either address would delete it for both.`,
      next: 'Declare it once, or use a moved block if it has a new address.',
    });
  }
  const schedules = await azure.schedules('active', scope);
  const temporary = planned && findTemporary(valueOf(schedules) ?? [], planned);
  if (temporary) {
    return refuse(finding, {
      reason: `This is ${describeTemporary(temporary)}, which Azure lists as a role assignment until it ends.`,
      next: applyAfter(temporary),
    });
  }
  const principalType = existing?.status === 'found' ? existing.value.principalType : declared.principalType;
  const { type } = parseAddress(address);
  const importId = toImportId(type, id, change) ?? id;
  if (schedules.status === 'unknown' && !rulesOutActivation(schedules, principalType)) {
    return refuse(finding, {
      reason: `It may be a person's PIM activation. ${cannotAsk(schedules.reason)}`,
      next: 'Check in PIM that the assignment is permanent, and import it if it is yours.',
      commands: [['terraform', 'import', address, importId]],
    });
  }
  const { createdOn, createdBy, updatedOn, updatedBy } = (existing && valueOf(existing)) ?? {};
  const stamp = { createdAt: createdOn, createdBy, modifiedAt: updatedOn, modifiedBy: updatedBy };
  const history = await readHistory(azure, id, stamp, recentSince(evidence));
  const ownership = await findOwnership(
    { address, history, hasPlan: true, wasCreatedByRun: isOwnObject(address, evidence) },
    evidence,
  );
  if (isNamedOtherwise(address, plannedName, name, plan, evidence)) {
    return refuse(finding, {
      reason: 'Importing it would destroy and re-create it, because its name differs.',
      evidence: [`${id} has this scope, role and principal, and the configuration says ${plannedName}.`],
      ownership,
      next: `Set its name to ${name}, or add name to its ignore_changes, and run the command again.`,
    });
  }
  const settle = typeof change.change.after?.[SKIP_CHECK] === 'boolean' ? [SKIP_CHECK] : undefined;
  return repair(finding, {
    evidence: [`${id} has this scope, role and principal.`, 'No address in state holds it.'],
    actions: [{ kind: 'import', address, id: importId, settle }],
    ...toAdoption(ownership),
  });
}

/** azapi always has a name. Where ignore_changes may cover it, the import's own plan decides. */
function isNamedOtherwise(address: string, wanted: string | undefined, name: string, plan: Plan, evidence: Evidence) {
  return wanted !== undefined && !sameId(wanted, name) && !evidence.dependencies(plan).mayIgnoreChanges(address);
}

const indexes = new WeakMap<RoleAssignment[], Map<string, RoleAssignment[]>>();

/** One list serves a whole scope. A match is read again, since lists lag behind deletes. */
async function findExisting(azure: AzureReader, grant: Grant, named?: string): Promise<Lookup<RoleAssignment>> {
  const listed = await azure.assignments(grant.scope);
  if (listed.status === 'unknown') return listed;
  if (!indexes.has(listed.value)) indexes.set(listed.value, groupBy(listed.value, grantKey));
  const matches = indexes.get(listed.value)?.get(grantKey(grant)) ?? [];
  for (const id of [...(named ? [named] : []), ...matches.map((match) => match.id)]) {
    const current = await azure.assignment(id);
    if (current.status === 'unknown' || (current.status === 'found' && sameGrant(current.value, grant))) return current;
  }
  return { status: 'absent' };
}
