import type { Diagnostic } from '../errors/diagnostic.js';
import type { Plan } from '../terraform/plan.js';
import type { RunTimes } from '../terraform/run.js';
import type { State } from '../terraform/state.js';
import type { Progress } from '../terraform/transcript.js';

/** What is known of a command that ended in a veto, without asking the backend. */
export interface Aftermath {
  /** All of them. */
  errors: readonly Diagnostic[];
  times: RunTimes;
  /** It may have worked on another state than the directory is set up for, through a plan file or `-state`. */
  isElsewhere: boolean;
  /** The state that the approved plan was made from, where that is a saved one. */
  plannedFrom: State | undefined;
  /** What it set out to do, where that is known. */
  plan: Plan | undefined;
  progress: readonly Progress[];
}
