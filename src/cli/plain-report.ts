import { NEVER_MASKED, newRecord } from '../journal/new-record.js';
import { publish } from '../report/publish.js';
import { Secrets } from '../support/secrets.js';
import { Invocation } from '../terraform/invocation.js';
import type { Execution } from '../terraform/run.js';
import { hasSucceeded } from '../terraform/user-command.js';
import { chooseAside, isAsideInPlan } from './aside.js';
import type { Launch } from './launch.js';

/** Reports a run that tf only watched. */
export function reportPlainRun(launch: Launch, run: Execution): void {
  const { line, env, origin, settings } = launch;
  const record = newRecord(new Invocation(line, env), origin);
  record.outcome = hasSucceeded(run, line) ? 'ok' : 'failed';
  record.exitCode = run.exitCode;
  record.endedAt = new Date().toISOString();
  publish(new Secrets(env).maskAll(record, NEVER_MASKED), settings.report, env, chooseAside(launch), {
    isInPlan: isAsideInPlan(launch),
  });
}
