import {
  definePlaybook,
  type Evidence,
  isResourceId,
  isWithin,
  judgeEach,
  MINUTE,
  objectInState,
  operationOf,
  refuse,
  repair,
  sameId,
  SECOND,
  valueOf,
} from 'tf-heal';
import { afterGrantFix } from './fixes/ordering.js';
import { lacksAccessPolicy, lacksGrant } from './shared/denials.js';
import { describeGrant } from './shared/grants.js';
import { subscriptionFlagIn } from '../knowledge/ids.js';
import { cannotAsk, isRecent } from '../knowledge/signals.js';

interface Facts {
  scope?: string;
  callerId?: string;
}

const ACCESS_POLICY = {
  cause: 'The caller was refused: an access policy is missing, or was made too recently to have taken effect.',
  lastingFix:
    "If this configuration makes the caller's access policy, add it to depends_on of what uses the vault. Otherwise have it made before the run.",
};

export default definePlaybook<Facts>({
  id: 'rbac-propagation',
  title: 'Azure refused the caller access',
  remedy: 'waits, if the role was assigned recently',
  permissions: ['Microsoft.Authorization/roleAssignments/read'],
  fix: afterGrantFix,
  lastingFix:
    'If this configuration grants the role, make what needs it depend on the assignment through a time_sleep. Otherwise have it granted before the run.',
  options: { recent: '30m' },

  recognise(diagnostic) {
    if (!lacksGrant(diagnostic)) return undefined;
    const { text } = diagnostic;
    const scope = /(?:linked scope\(s\)|over scope|Resource:) '([^']+)'/.exec(text)?.[1];
    const callerId = /(?:object id '|oid=)([\da-f-]{36})/i.exec(text)?.[1];
    const facts = { scope: isResourceId(scope) ? scope : undefined, callerId };
    if (lacksAccessPolicy(diagnostic)) return { ...ACCESS_POLICY, facts };
    return {
      cause: 'The caller was refused: a role is missing, or was granted too recently to have taken effect.',
      commands: [
        [
          ...['az', 'role', 'assignment', 'list', '--all', '--include-groups', '--assignee', callerId ?? 'OBJECT_ID'],
          ...subscriptionFlagIn(text),
          ...['--output', 'table'],
        ],
      ],
      lastingFix:
        operationOf(diagnostic) === 'backend'
          ? 'The backend is read before anything is applied, so its role has to be granted outside this configuration.'
          : undefined,
      facts,
    };
  },

  investigate: judgeEach(async (finding, evidence) => {
    const azure = await evidence.azure(finding.address);
    const { scope } = finding.facts;
    const callerId = finding.facts.callerId ?? valueOf(await azure.identity())?.objectId;
    const seen = await grantsOfThisRun({ scope, callerId }, evidence);

    const subscription = seen.length || scope ? undefined : await evidence.subscription(finding.address);
    let listed;
    if (!seen.length && callerId && scope) listed = await azure.assignments(scope, { assignedTo: callerId });
    // Data planes name no scope, so any recent grant in the subscription counts.
    if (callerId && subscription)
      listed = await azure.assignments(`/subscriptions/${subscription}`, { principalId: callerId });
    for (const grant of (listed && valueOf(listed)) ?? []) {
      if (isRecent(grant.createdOn, evidence))
        seen.push(`${await describeGrant(grant, azure)} was granted at ${grant.createdOn}.`);
    }
    if (seen.length === 0) {
      return refuse(finding, {
        reason:
          'tf sees no recent role assignment or access policy for the caller here, so the role is probably missing. tf never grants a role.',
        evidence: listed?.status === 'unknown' ? [cannotAsk(listed.reason)] : [],
        next: 'Have the role granted, or the access policy made, and run the command again.',
        commands: finding.commands,
      });
    }
    return repair(finding, {
      evidence: seen,
      actions: [{ kind: 'wait', reason: 'the new access to take effect', pause: 10 * SECOND, patience: 10 * MINUTE }],
    });
  }),
});

async function grantsOfThisRun({ scope, callerId }: Facts, evidence: Evidence): Promise<string[]> {
  const state = await evidence.state();
  return [...evidence.run.created, ...evidence.run.updated]
    .flatMap((address) => state.get(address) ?? [])
    .filter((instance) => {
      const { grant, policyHolders } = objectInState(instance);
      // An eligibility gives no access until a person activates it.
      const holders = grant?.principalId && grant.holding !== 'eligible' ? [grant.principalId] : policyHolders;
      const at = grant?.scope;
      const isForCaller = holders.some((holder) => !callerId || sameId(holder, callerId));
      // A management group's id says nothing of the subscriptions under it.
      const covers = !scope || !at || isWithin(scope, at) || at.startsWith('/providers/');
      return isForCaller && covers;
    })
    .map(({ address }) => `This run granted the caller access, with ${address}.`);
}
