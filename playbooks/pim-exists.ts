import {
  type Answer,
  azapiIdOf,
  type AzureReader,
  definePlaybook,
  type Foresight,
  type Grant,
  type Import,
  judgeEach,
  mentions,
  parseAddress,
  type PimFamily,
  type PimSchedule,
  refuse,
  repair,
  sameGrant,
  valueOf,
} from 'tf-heal';
import { existingScheduleFix } from './fixes/pim.js';
import {
  describeGrant,
  familyOf,
  grantsCreated,
  isDirect,
  isHandedOver,
  parsePimId,
  PIM_TYPES,
  readGrant,
  toPimId,
} from './shared/grants.js';
import { findHolder } from './shared/holders.js';
import { findOwnership, toAdoption } from './shared/orphan.js';
import { readPimHistory } from './shared/pim-history.js';
import { importIdIn } from '../knowledge/ids.js';
import { applyAfter, isActivation } from './shared/pim-access.js';
import { cannotAsk, isDuplicateGrant, isOwnObject, needsImport } from '../knowledge/signals.js';

const KEEP_ONE = 'Keep either the role assignment or the PIM assignment: Azure allows only one of the two.';
const CAUSE = 'Azure already has this PIM assignment, and state lacks it at this address.';

export default definePlaybook<{ id?: string }>({
  id: 'pim-exists',
  title: 'A PIM assignment already exists',
  remedy: 'imports the PIM assignment, or removes it so that terraform creates it again',
  permissions: [
    'roleEligibilitySchedules/read',
    'roleAssignmentSchedules/read',
    'roleAssignments/read',
    'roleEligibilityScheduleRequests/read',
    'roleAssignmentScheduleRequests/read',
    'roleEligibilityScheduleRequests/write',
    'roleAssignmentScheduleRequests/write',
  ].map((action) => `Microsoft.Authorization/${action}`),
  findsOrphans: true,
  fix: existingScheduleFix,
  lastingFix:
    'Use azurerm 3.105 or later, which keeps an assignment in state after Azure has dropped its 45-day-old request, and make PIM assignments in one place only.',

  recognise(diagnostic) {
    const { address, resourceType, text } = diagnostic;
    const id = importIdIn(text);
    const isPim = resourceType
      ? PIM_TYPES.includes(resourceType)
      : mentions(diagnostic, 'azurerm_pim_', 'Role Management Policy: (', 'PIM Role Assignment: (') ||
        /\|.*roleDefinitions.*\|/i.test(id ?? '');
    const isRequest = /\/role(?:Eligibility|Assignment)ScheduleRequests\//i.test(azapiIdOf(diagnostic) ?? '');
    if (!(isPim || isRequest) || !(needsImport(diagnostic) || isDuplicateGrant(diagnostic))) return undefined;
    return { cause: CAUSE, commands: address && id ? [['terraform', 'import', address, id]] : [], facts: { id } };
  },

  async foresee(plan, evidence) {
    const state = await evidence.state();
    const seen = grantsCreated(plan, 'eligible', 'active').map(
      async ({ change, grant: { holding } }): Promise<Foresight<{ id: string }>[]> => {
        const { address } = change;
        const family = holding === 'active' ? 'active' : 'eligible';
        const azure = await evidence.azure(address);
        const grant = await readGrant(change, azure);
        if (grant?.status !== 'found')
          return [{ address, unchecked: 'Its scope, role or principal is known only after apply.' }];
        const schedules = await findSchedules(azure, family, grant.value);
        if (schedules.status === 'unknown') return [{ address, unchecked: cannotAsk(schedules.reason) }];
        const id = toPimId(grant.value);
        const plain = family === 'active' ? findHolder(state, 'plain', grant.value) : undefined;
        const collides = schedules.value.length > 0 && !isHandedOver(plan, state, plain?.id ?? id);
        return collides ? [{ address, cause: CAUSE, facts: { id } }] : [];
      },
    );
    return (await Promise.all(seen)).flat();
  },

  investigate: judgeEach(async (finding, evidence) => {
    const { address, commands } = finding;
    const { id } = finding.facts;
    const grant = parsePimId(id);
    const byHand = { next: 'Check whose assignment it is, and import it if it is yours.', commands };
    if (address && !PIM_TYPES.includes(parseAddress(address).type)) {
      return refuse(finding, {
        reason: 'This resource is a request for an assignment, so an existing assignment cannot be imported into it.',
        next: 'Remove the resource, have it update the assignment (AdminUpdate), or end the existing one in PIM.',
      });
    }
    if (!address || !id || !grant)
      return refuse(finding, { reason: 'The error does not say which assignment exists.', ...byHand });

    const { type } = parseAddress(address);
    const family = familyOf(type);
    const state = await evidence.state();
    const owner =
      state.get(address) ??
      state.findOwners(id).find((instance) => instance.type === type) ??
      findHolder(state, family, grant);
    if (owner) {
      return refuse(finding, {
        reason: `State already has it as ${owner.address}.`,
        next: 'Declare it once, or use a moved block if it has a new address.',
      });
    }
    const azure = await evidence.azure(address);
    const listed = family === 'active' ? await azure.assignmentOf(grant) : undefined;
    const assignment = listed && valueOf(listed);
    const plain = listed && (findHolder(state, 'plain', grant) ?? (assignment && state.findOwners(assignment.id)[0]));
    if (plain) {
      return refuse(finding, {
        reason: `This is the plain role assignment that state has as ${plain.address}, which Azure lists as a schedule too.`,
        next: KEEP_ONE,
      });
    }
    const found = await findSchedules(azure, family, grant);
    if (found.status === 'unknown') return refuse(finding, { reason: cannotAsk(found.reason), ...byHand });
    const [schedule] = found.value;
    if (!schedule) {
      return refuse(finding, {
        reason:
          'Azure has no direct assignment at exactly this scope; what the provider saw is inherited, or held through a group.',
        next: 'Upgrade azurerm to 3.85 or later, which tells them apart.',
      });
    }
    const activation = found.value.find(isActivation);
    if (activation) {
      return refuse(finding, {
        reason: 'This is a role that a person has activated in PIM, so tf will not import or remove it.',
        next: applyAfter(activation),
      });
    }
    if (family === 'active' && !isMadeByPim(found.value)) {
      return refuse(finding, {
        reason:
          'No PIM request made this schedule, so it is a plain role assignment, which Azure lists as a schedule too.',
        next: KEEP_ONE,
      });
    }
    // A plain assignment never ends, so only an end date shows that a listed one is the schedule's own.
    const mayBePlain = listed && listed.status !== 'absent' && found.value.some(({ endDateTime }) => !endDateTime);
    // A schedule that is still pending is withdrawn through its request, which only its requester should do.
    const otherwise = schedule.status === 'Provisioned' && !mayBePlain ? toRemoval(address, schedule) : undefined;
    const history = await readPimHistory(azure, family, grant);
    const orphan = { hasPlan: !finding.diagnostic, address, history, wasCreatedByRun: isOwnObject(address, evidence) };
    return repair(finding, {
      evidence: [
        `Azure has the direct ${schedule.family} assignment ${await describeGrant(grant, azure)}.`,
        'No address in state holds it.',
      ],
      actions: [{ kind: 'import', address, id, otherwise }],
      ...toAdoption(await findOwnership(orphan, evidence)),
    });
  }),
});

/** The direct schedules of this grant, and then their instances. */
async function findSchedules(azure: AzureReader, family: PimFamily, grant: Grant): Promise<Answer<PimSchedule[]>> {
  const schedules = await azure.schedules(family, grant.scope);
  if (schedules.status === 'unknown') return schedules;
  return { status: 'found', value: schedules.value.filter((one) => sameGrant(one, grant) && isDirect(one)) };
}

const isMadeByPim = (schedules: PimSchedule[]) =>
  schedules.some(({ isRequested }) => isRequested) && !schedules.some(({ isRequested }) => isRequested === false);

const toRemoval = (address: string, schedule: PimSchedule): Import['otherwise'] => ({
  // The journal keeps only what the undo needs.
  actions: [{ kind: 'remove-pim-schedule', address, schedule: { ...schedule, isRequested: undefined } }],
  warning:
    "Terraform then makes it again. The role's policy may refuse that, and the undo too, which would leave the access gone.",
});
