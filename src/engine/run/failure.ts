import { messageOf } from '../../support/errors.js';
import { explainFullFolder } from '../../support/full-folder.js';
import { Stop, type StopDetails } from '../../support/stop.js';
import type { Plan } from '../../terraform/plan.js';
import type { Result } from '../../terraform/result.js';

/** Terraform failed, and its errors start the next round. */
export class Failure extends Error {
  constructor(
    readonly result: Result,
    /** Absent when it was a plan of tf's own that failed. The user's own command has no `plan` here. */
    readonly apply?: { plan?: Plan; isStage?: boolean },
  ) {
    super('terraform failed');
  }
}

export interface Done {
  kind: 'done';
  exitCode: number;
}

export interface Stopped {
  kind: 'stopped';
  why: StopDetails;
}

export type Attempted = Done | Stopped | { kind: 'failed'; failure: Failure };

/** The one place where what the steps throw becomes an outcome. */
export async function attempt(work: () => Promise<Attempted>): Promise<Attempted> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Failure) return { kind: 'failed', failure: error };
    if (error instanceof Stop) return { kind: 'stopped', why: error.why };
    const full = explainFullFolder(messageOf(error));
    if (full) return { kind: 'stopped', why: full };
    const reason = `tf could not go on: ${messageOf(error)}`;
    return {
      kind: 'stopped',
      why: { code: 'unexpected-error', reason, next: 'Deal with that, and run the command again.' },
    };
  }
}
