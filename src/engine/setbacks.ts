import { explainFullFolder } from '../support/full-folder.js';
import { PLAN_AGAIN, type StopDetails } from '../support/stop.js';
import type { Failure } from './run/failure.js';

/** The cause, where a retry failed for a reason that has to do with retrying, and not with the configuration. */
export function explainSetback({ result: { errors }, apply }: Failure): StopDetails | undefined {
  if (errors.some(({ summary }) => summary === 'Saved plan is stale')) {
    const reason = 'The plan went stale while tf waited: another run has written the state.';
    return { code: 'plan-unusable', reason, next: PLAN_AGAIN };
  }
  const own = apply ? [] : errors.filter(({ address }) => address === null);
  return explainFullFolder(own.map(({ text }) => text).join('\n'));
}
