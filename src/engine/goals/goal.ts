import type { Repair } from '../../playbook-api/index.js';
import type { StopDetails } from '../../support/stop.js';
import type { Result } from '../../terraform/result.js';
import type { Writer } from '../execute/writer/writer.js';
import type { Failure } from '../run/failure.js';
import type { TasksOfKind } from '../run/repair-queue.js';
import type { Run } from '../run/run.js';

/** Where the loop in `heal.ts` is. */
export type Step =
  /** Terraform failed. Choose repairs. */
  | { kind: 'failed'; failure: Failure }
  /** The repairs are agreed. Try again. */
  | { kind: 'ready' }
  /** The repairs that come before a plan are made. Plan what remains, check it, and apply it. */
  | { kind: 'applying'; inPlanTasks: TasksOfKind[] }
  /** Terraform succeeded. Verify that it really worked. */
  | { kind: 'succeeded'; exitCode: number }
  | End;

/** `done` has terraform's exit code, also where it failed with errors unknown to tf. `stopped` is tf's own refusal. */
export type End = { kind: 'done'; exitCode: number } | { kind: 'stopped'; why: StopDetails };

/** What the loop works towards: to finish the user's command, or to write a plan for review. */
export interface Goal {
  readonly run: Run;
  readonly writer: Writer;
  /** The first step. `first` is the result of the user's command, if that has run. */
  begin(first: Result | undefined): Promise<Step>;
  tryAgain(): Promise<Step>;
  verify(exitCode: number): Promise<Step>;
  /** Records what a failed attempt did. It is `shut-out` if it met a lock, or could not reach the backend. */
  recordFailure(failure: Failure): Promise<'shut-out' | undefined>;
  /** Stops if no retry could follow these repairs. `hasNotBegun` is true if terraform did not get as far as a plan. */
  requireRetry(repairs: Repair[], hasNotBegun: boolean): Promise<void> | void;
  /** The run continues one that has just stopped, and that has already pointed out earlier half-done runs. */
  readonly isFollowUp?: boolean;
  /** Runs once the loop has ended, however it ended. */
  cleanUp?(first: Result | undefined): void;
}
