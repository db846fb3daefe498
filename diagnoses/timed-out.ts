import { defineDiagnosis, operationOf } from 'tf-heal';
import { isUnanswered } from '../knowledge/signals.js';
import { isFromBackend, join, listFailures } from './shared/subjects.js';
import { isFromAzure } from './shared/wording.js';

const WAITING = /\b(?:polling|waiting (?:for|on)|WaitForCompletion|timeout while waiting)/i;
const TIMEOUTS = { read: 'read', write: 'create or update', delete: 'delete' };

export default defineDiagnosis({
  id: 'timed-out',
  title: "The provider's time ran out",
  permissions: [],
  isLastResort: true,

  recognise(diagnostic) {
    const operation = operationOf(diagnostic);
    if (!isUnanswered(diagnostic) || !isFromAzure(diagnostic)) return undefined;
    if (operation === 'backend' || isFromBackend(diagnostic)) return undefined;
    // The activity log holds no reads.
    const isRead = operation === 'read';
    const mayLand =
      operation === 'write' &&
      'Azure may still create the resource, which is then not in state. Check in Azure before you run again.';
    const raise = `raise ${operation ? `${TIMEOUTS[operation]} in ` : ''}the resource's timeouts block`;
    // The providers send a request again after a 429 or a 5xx until their time is up, and then print only that.
    const advice = WAITING.test(diagnostic.text)
      ? {
          cause: 'The provider was still waiting for Azure to finish. Azure may have gone on with the work.',
          next: join(`See in Azure how it ended. If it only took long, ${raise}.`, mayLand),
        }
      : {
          cause:
            'The provider got no answer that it could use. It retries in silence after a 429 or a server error, so this may hide throttling, a quota or a fault of Azure. A firewall that drops traffic looks the same.',
          next: join(
            `Find Azure's own answer ${isRead ? '' : 'in the activity log, or '}with TF_LOG=DEBUG, whose log holds secrets. If the work only took long, ${raise}.`,
            mayLand,
          ),
        };
    return { ...advice, commands: isRead ? [] : listFailures(diagnostic), facts: undefined };
  },
});
