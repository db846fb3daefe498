import {
  applicationIn,
  comparable,
  definePlaybook,
  type Evidence,
  findAction,
  forcedUpdateOf,
  type Foresight,
  groupBy,
  healthOf,
  judgeEach,
  refuse,
  repair,
  type Suspect,
  valueOf,
  warn,
} from 'tf-heal';
import { APPLICATION, isApplicationId } from './shared/applications.js';
import {
  groupOf,
  hasProvisioningState,
  isAssociation,
  isBroken,
  isInGroup,
  showFailures,
  toArmId,
} from '../knowledge/health.js';
import { planRedeploy } from './shared/redeploy.js';
import { cannotAsk, isAcceptedCreate } from '../knowledge/signals.js';

const CAUSE = 'Its last deployment failed, and terraform plans no change that would run it again.';
/** The playbook that heals what a redeploy most often fails on, which is no use without the redeploy. */
const COLLISION = 'managed-app-role-exists';

interface Facts {
  id: string;
  /** What shows that it is broken. */
  seen: string;
  /** The command must not end in success over it. */
  isOwed: boolean;
  /** An approved change of this run failed on it. */
  isUnfinished?: boolean;
}

export default definePlaybook<Facts>({
  id: 'resource-failed',
  title: 'A resource is broken in Azure, and terraform sees nothing to do',
  remedy: 'deploys it again, or reports it as broken',
  permissions: [
    'Microsoft.Resources/subscriptions/resourceGroups/resources/read',
    'Microsoft.Solutions/applications/read',
  ],
  fix: (_, { isHealed, isRecalled }) => (isHealed || isRecalled ? { advice: '' } : undefined),
  lastingFix: 'Remove the cause of the failed deployment. Terraform does not read whether a resource works.',

  note: (diagnostic) => applicationIn(diagnostic.text),

  async examine(suspects, evidence) {
    const seen = suspects.map((suspect) =>
      suspect.error ? examineFailure(suspect, evidence) : examineHealth(suspect, evidence),
    );
    return (await Promise.all(seen)).flat();
  },

  async foresee(plan, evidence) {
    const unchanged = (await evidence.state()).instances.flatMap(({ address, type, id = '' }) =>
      findAction(plan, address) === 'no-op' && isInGroup(toArmId(id)) && !isAssociation(type)
        ? { address, id: toArmId(id) }
        : [],
    );
    const seen = [...groupBy(unchanged, ({ id }) => comparable(groupOf(id))).values()].map(async (members) => {
      const [{ address: first, id: sample }] = members as [(typeof members)[number]];
      const states = await (await evidence.azure(first)).provisioningStates(groupOf(sample));
      return members.flatMap(({ address, id }): Foresight<Facts>[] => {
        if (states.status === 'unknown') return [{ address, unchecked: cannotAsk(states.reason) }];
        const state = states.value.get(comparable(id));
        const facts = { id, seen: `Azure has ${id} as ${state}.`, isOwed: isApplicationId(id) };
        return isBroken(state) ? [{ address, cause: CAUSE, facts }] : [];
      });
    });
    return (await Promise.all(seen)).flat();
  },

  investigate: judgeEach(async (finding, evidence) => {
    const address = finding.address ?? '';
    const { id, seen, isOwed, isUnfinished } = finding.facts;
    const reason = isUnfinished ? undefined : await findReason(address, id, evidence);
    const lines = [seen, ...(reason ? [`Azure's reason: ${reason}`] : [])];
    const isApplication = isApplicationId(id);
    if (!isOwed) {
      const next = isApplication
        ? 'An apply that includes this resource deploys it again, or exits 1.'
        : 'Repair it in Azure.';
      return warn(finding, `Terraform will go on saying that it needs no change. ${next}`, lines);
    }
    // To send any other type again is safe only as the rest of a change that was approved.
    const actions =
      isApplication || isUnfinished
        ? await planRedeploy({ address, id, isUnfinished: Boolean(isUnfinished) }, evidence)
        : 'tf does not know how to make terraform deploy this type again.';
    if (typeof actions === 'string') {
      return refuse(finding, {
        reason: actions,
        evidence: lines,
        next: 'Repair it in Azure, or change it so that terraform applies it again.',
        commands: [showFailures(id)],
      });
    }
    return repair(finding, {
      evidence: lines,
      actions,
      expect: isApplication ? [{ kind: 'application-succeeded', id }] : [],
      alsoAllowedBy: [...(isApplication ? [COLLISION] : []), ...evidence.run.earlierPlaybooks(address)],
      isBeyondPlan: !isUnfinished,
      foundNextBy: (await evidence.state()).get(address) ? undefined : 'already-exists',
    });
  }),
});

/** Before a retry: a resource whose failure the next plan would pass over, or meet as "already exists". */
async function examineFailure(
  { address, type, id: held, error, isHalfMade }: Suspect,
  evidence: Evidence,
): Promise<Foresight<Facts>[]> {
  const id = held ? toArmId(held) : applicationIn(error?.text ?? '');
  if (!forcedUpdateOf(type) || !id || !error || isHalfMade) return [];
  const found = (seen: string) => [{ address, cause: CAUSE, facts: { id, seen, isOwed: true, isUnfinished: true } }];
  if (held && type === APPLICATION)
    return found('Terraform saved the failed update to state, and now plans no change.');
  if (held) {
    // The same request would make again what somebody has deleted since.
    const isThere = (await (await evidence.azure(address)).live.resource(id)).status === 'found';
    return isThere ? found('Azure shows the values of the failed update, so terraform now plans no change.') : [];
  }
  // Only a create that Azure accepted shows the application to be this run's own.
  if (!isAcceptedCreate(error)) return [];
  const application = await (await evidence.azure(address)).live.application(id);
  return isBroken(valueOf(application)?.provisioningState) ? found('Azure has it as Failed, and state lacks it.') : [];
}

/** After a success: what this run touched, and every managed application, since a failed update of one is saved as done. */
async function examineHealth(suspect: Suspect, evidence: Evidence): Promise<Foresight<Facts>[]> {
  const { address, type, isTouched, isTargeted } = suspect;
  const id = toArmId(suspect.id ?? '');
  const isApplication = isApplicationId(id);
  if (!hasProvisioningState(id) || isAssociation(type) || !(isTouched || isApplication)) return [];
  const azure = await evidence.azure(address);
  const resource = await (isApplication ? azure.application(id) : azure.resource(id));
  const found = (seen: string) => [{ address, cause: CAUSE, facts: { id, seen, isOwed: isTouched || isTargeted } }];
  const wasFailed = evidence.run.isNoted(id);
  if (resource.status === 'unknown') {
    return wasFailed
      ? found(`It failed in an earlier run on this machine. ${cannotAsk(resource.reason)}`)
      : [{ address, unchecked: resource.reason }];
  }
  // A 404 is no sign of health. But a redeploy would make again what somebody may have deleted.
  if (resource.status === 'absent')
    return isTouched || wasFailed ? [{ address, unchecked: 'Azure does not show it.' }] : [];
  const state = resource.value.provisioningState;
  if (isBroken(state)) return found(`Azure has ${id} as ${state}.`);
  // Terraform has seen its change through, so a state that may be a healthy one is told and stops nothing.
  return isTouched && healthOf(state) !== 'succeeded' ? [{ address, unchecked: `Azure has it as ${state}.` }] : [];
}

async function findReason(address: string, id: string, evidence: Evidence): Promise<string | undefined> {
  const azure = await evidence.azure(address);
  if (!isApplicationId(id)) return valueOf(await azure.resource(id))?.failure;
  const group = valueOf(await azure.application(id))?.managedGroup;
  const operations = group ? (valueOf(await azure.failedOperations(group)) ?? []) : [];
  // The operation of a nested deployment says only that it failed.
  return operations.find(({ targetId }) => !/\/deployments\/[^/]+$/i.test(targetId))?.text;
}
