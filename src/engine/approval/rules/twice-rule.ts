import { isMadeOnlyOnce } from '../../../providers/adapters.js';
import { mayAnswerResend, mayHaveLanded, wouldRunTwice } from '../../../providers/retry-safety.js';
import { isDestructive } from '../../../terraform/plan.js';
import { isOwnTaint, type Rule } from './rule.js';

/**
 * A write that got no clear answer may have been carried out. It is sent again only where that cannot make a second
 * object.
 */
export const nothingTwice: Rule = (pairs) =>
  pairs.flatMap((pair) => {
    const { change, resourceHistory } = pair;
    const { address, type } = change;
    const { failure } = resourceHistory;
    if (!failure || failure.isReviewed || change.deposed) return [];
    const isUnexplained = !failure.isRecognised && failure.error.status === null;
    const isUnanswered = isUnexplained || mayHaveLanded(failure.error);
    if (!isUnanswered && !mayAnswerResend(failure.error)) return [];
    if (isUnanswered && wouldRunTwice(type, failure.error)) {
      const next =
        'Check in the activity log whether the action ran. Apply again only if it did not, or if it may run twice.';
      return { address, reason: 'may have run although Azure did not answer, and would run again', next };
    }
    const isSentAgain = failure.operation === 'create' && change.change.actions.includes('create') && !isOwnTaint(pair);
    if (!isSentAgain || isMadeOnlyOnce(change)) return [];
    return {
      address,
      reason: 'may exist although its create failed, and a retry could create a duplicate',
      next: 'Check whether each of these objects was created. Import or delete any that exists, and only then apply again.',
    };
  });

/**
 * A destroy-time provisioner runs before each try of its delete. It may run again only if it was the part that failed.
 */
export const noSecondScript: Rule = (pairs, input) =>
  pairs.flatMap(({ change, resourceHistory: { failure } }) => {
    const { address } = change;
    const hasRun = failure?.operation === 'delete' && !failure.isReviewed && !/provisioner/.test(failure.error.summary);
    // Terraform runs none for a tainted object.
    const runsAgain = isDestructive(change) && change.action_reason !== 'replace_because_tainted';
    if (!hasRun || !runsAgain || !input.hasDestroyProvisioner(address)) return [];
    return {
      address,
      reason: 'has run its destroy-time provisioner, and would run it again',
      next: 'Apply again if the provisioner may run twice. If not, take it out of the configuration first.',
    };
  });
