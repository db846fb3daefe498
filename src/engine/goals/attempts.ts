import type { Result } from '../../terraform/result.js';
import { noteErrors } from '../investigate/record-apply.js';
import { Failure } from '../run/failure.js';
import type { Run } from '../run/run.js';
import type { Step } from './goal.js';

/** The first step, if the user's own command failed. */
export function firstFailure(run: Run, first: Result): Step {
  noteErrors(run, first);
  run.cache.reuseOwnPlan(first);
  return { kind: 'failed', failure: new Failure(first, {}) };
}

export function countAttempt({ history, journal, cache }: Run): void {
  history.record([{ kind: 'retried' }]);
  journal.record.attempts = history.attempts;
  cache.invalidate('new-attempt');
}
