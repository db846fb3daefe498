import {
  azapiIdOf,
  type AzureReader,
  definePlaybook,
  type Evidence,
  type Finding,
  type Foresight,
  formatDuration,
  groupBy,
  isGuid,
  judgeEach,
  MINUTE,
  objectInPlan,
  refuse,
  repair,
  SECOND,
  stringsIn,
  toGuid,
  unique,
  valueOf,
  type Verdict,
  warn,
} from 'tf-heal';
import { principalFix } from './fixes/principal.js';
import { grantsCreated, PIM_TYPES, ROLE_ASSIGNMENT } from './shared/grants.js';
import { findWrongInGraph, findWrongInState, type WrongPrincipal } from './shared/principals.js';
import { cannotAsk } from '../knowledge/signals.js';
import { isUnseenApplication, isUnseenPrincipal } from './shared/unseen-principal.js';

const GRANT_TYPES = [ROLE_ASSIGNMENT, ...PIM_TYPES];
const LONGER_THAN_REPLICATION = 10 * MINUTE;
/** Graph can be the later of the two to see a principal, so it is never waited on for longer. */
const LONGEST_POLL = 30 * SECOND;
const NEEDS_GRAPH = 'Whether the principal exists. This check needs Microsoft Graph, and is optional.';
const MOST_FOLLOW_UPS = 15;

const FOR_ROLE_ASSIGNMENT =
  'Give principal_id the object id of the service principal, and set principal_type on assignments to new principals.';
const UNSEEN_APPLICATION = {
  cause: 'Entra cannot see the application in this tenant: it is new, or the id is not its client id.',
  lastingFix:
    "Check that the code gives the application's client id, and not its object id. If the application is new, put a time_sleep after it.",
};

interface Facts {
  /** Set only where Azure wanted an object id. */
  principalId?: string;
}

export default definePlaybook<Facts>({
  id: 'principal-not-replicated',
  title: 'Azure cannot find a principal',
  remedy: 'waits if the principal is new, or tells you the right id',
  permissions: [],
  fix: principalFix,
  lastingFix:
    "Check that the id is the principal's object id, and not an application's id. If the principal is new, put a time_sleep between it and what uses it.",

  recognise(diagnostic) {
    if (!isUnseenPrincipal(diagnostic)) return undefined;
    if (isUnseenApplication(diagnostic)) return { ...UNSEEN_APPLICATION, facts: {} };
    const principalId = toGuid(/Principal (?:Id ")?'?([\da-f-]{32,36})\b/i.exec(diagnostic.text)?.[1]);
    return {
      cause: `Azure cannot see ${principalId ? `the principal ${principalId}` : 'a principal'}: it is new, or the id is wrong.`,
      commands: principalId ? [['az', 'ad', 'sp', 'show', '--id', principalId, '--query', 'id']] : [],
      lastingFix: diagnostic.resourceType === ROLE_ASSIGNMENT ? FOR_ROLE_ASSIGNMENT : undefined,
      facts: { principalId },
    };
  },

  async foresee(plan, evidence) {
    const state = await evidence.state();
    const wanted = [];
    for (const { change, grant } of grantsCreated(plan, 'plain', 'eligible', 'active')) {
      const [address, principalId] = [change.address, grant.principalId?.toLowerCase()];
      if (!isGuid(principalId) || grant.isDelegated) continue;
      wanted.push({ address, principalId, azure: await evidence.azure(address) });
    }
    const seen: Foresight<Facts>[] = [];
    for (const [azure, group] of groupBy(wanted, (item) => item.azure)) {
      const objects = await azure.directoryObjects(unique(group.map(({ principalId }) => principalId)));
      const found = objects.status === 'found' ? objects.value : [];
      const good = new Set(found.filter(({ type }) => type !== 'application').map(({ id }) => id.toLowerCase()));
      const followed = new Set<string>();
      for (const { address, principalId } of group.filter((item) => !good.has(item.principalId))) {
        const finding = {
          address,
          cause: `${principalId} is not a principal in the directory.`,
          sharesCause: true,
          facts: { principalId },
        };
        if (findWrongInState(principalId, state)) seen.push(finding);
        else if (objects.status === 'unknown')
          seen.push({ address, unchecked: `${NEEDS_GRAPH} ${cannotAsk(objects.reason)}` });
        else if (followed.add(principalId).size <= MOST_FOLLOW_UPS) seen.push(finding);
        else seen.push({ address, unchecked: `${finding.cause} Too many are missing to ask what each one is.` });
      }
    }
    return seen;
  },

  async watch(change, evidence) {
    const { holding, principalId, isDelegated } = objectInPlan(change).grant ?? {};
    const id = principalId?.toLowerCase();
    if (holding !== 'plain' || !isGuid(id) || isDelegated) return undefined;
    const azure = await evidence.azure();
    const object = valueOf(await azure.directoryObject('object', id));
    if (object && object.type !== 'application') return undefined;
    const wrong = (await findWrongInGraph(id, azure)) ?? findWrongInState(id, await evidence.state());
    return wrong && { cause: wrong.reason, evidence: [wrong.evidence], next: adviseOn(wrong) };
  },

  investigate: judgeEach(async (finding, evidence) => {
    const { principalId: id } = finding.facts;
    const azure = await evidence.azure(finding.address);
    const wrong = id && (findWrongInState(id, await evidence.state()) ?? (await findWrongInGraph(id, azure)));
    if (wrong) {
      return refuse(finding, { reason: wrong.reason, evidence: [wrong.evidence], next: adviseOn(wrong) });
    }
    if (!finding.diagnostic)
      return warn(finding, 'Unless it was created moments ago, the apply will wait for it and fail.');
    return waitForReplication(finding, evidence, azure);
  }),
});

const adviseOn = ({ rightId }: WrongPrincipal) =>
  rightId
    ? `Use the object id ${rightId} instead.`
    : 'Give the object id of a user, group or service principal that exists.';

async function waitForReplication(finding: Finding<Facts>, evidence: Evidence, azure: AzureReader): Promise<Verdict> {
  const { principalId: id } = finding.facts;
  const { run } = evidence;
  const state = await evidence.state();
  const maker = [...run.created, ...run.updated].find(
    (address) => id && stringsIn(state.get(address)?.attributes).includes(id),
  );
  const object = id ? await azure.directoryObject('object', id) : undefined;
  const seen = [
    ...(maker ? [`This run created it, with ${maker}.`] : []),
    ...(object?.status === 'found' ? [`Microsoft Graph has it as "${object.value.displayName}".`] : []),
    ...(object?.status === 'absent' ? ['Microsoft Graph does not have it yet, under any kind of id.'] : []),
    ...(object?.status === 'unknown' ? [`Microsoft Graph could not be asked: ${object.reason}`] : []),
  ];

  // A grant is made in seconds, so the time went on the provider's retries: azurerm's own, or azapi's `retry`.
  const isGrant =
    GRANT_TYPES.includes(finding.diagnostic?.resourceType ?? '') ||
    /\/Microsoft\.Authorization\/role\w+\/[^/]+$/i.test((finding.diagnostic && azapiIdOf(finding.diagnostic)) ?? '');
  const waited = isGrant ? run.elapsed.get(finding.address ?? '') : 0;
  const hasOutlasted = (waited ?? 0) >= LONGER_THAN_REPLICATION;
  if (hasOutlasted && !maker) {
    return refuse(finding, {
      reason: `The provider has already tried for ${formatDuration(waited ?? 0)}, which is longer than replication takes.`,
      evidence: seen,
      next: 'Check that this is the object id of a principal in this tenant.',
      commands: finding.commands,
    });
  }
  const givesUpAt = Date.now() + LONGEST_POLL;
  const until = async () =>
    Date.now() > givesUpAt || (await azure.live.directoryObject('object', id ?? '')).status !== 'absent';
  return repair(finding, {
    evidence: seen,
    actions: [
      {
        kind: 'wait',
        reason: 'the principal to replicate',
        pause: 5 * SECOND,
        patience: 10 * MINUTE,
        retries: hasOutlasted ? 1 : undefined,
        until: object?.status === 'absent' ? until : undefined,
      },
    ],
  });
}
