import type { Advisor } from './investigate/lasting-fix.js';
import type { RepairQueue } from './run/repair-queue.js';
import type { Announcer } from './run/announce.js';
import type { Approval } from './approval/check-plan.js';
import type { Blocks } from './run/blocks.js';
import type { Budget } from './run/limits.js';
import type { Cancellation } from './run/cancellation.js';
import type { Changes } from './execute/writer/journal-first.js';
import type { Consent } from './consent/seek-consent.js';
import type { Diagnoser } from './investigate/diagnose.js';
import type { Ending } from './finish/finish-run.js';
import type { Health } from './investigate/health.js';
import type { Inquiry } from './investigate/ask-playbooks.js';
import type { Ledger } from './run/history.js';
import type { LockWait } from './run/lock-wait.js';
import type { Person } from './run/ui.js';
import type { Ports } from './ports/ports.js';
import type { Preflight } from './goals/preflight.js';
import type { Recorder } from './investigate/record-apply.js';
import type { Rescue } from './execute/save-unsaved-state.js';
import type { Listing } from './review/list-repairs.js';
import type { PlanFile } from './approval/plan-file.js';
import type { Rounds } from './consent/choose-repairs.js';
import type { Applier } from './execute/writer/apply.js';
import type { BackendChanges } from './execute/writer/change-backend.js';
import type { Remainder } from './execute/partial-heal.js';
import type { Scheduler } from './execute/next-plan.js';
import type { Stages } from './execute/targeted-plans.js';
import type { Waits } from './execute/wait.js';
import type { Undo } from './execute/writer/undo.js';
import type { Views } from './run/cache.js';

/** The parts of the engine, in the order in which `assemble` makes them. Each may use only those above it. */
export interface Parts {
  ledger: Ledger;
  agenda: RepairQueue;
  cancellation: Cancellation;
  budget: Budget;
  person: Person;
  announcer: Announcer;
  views: Views;
  blocks: Blocks;
  planFile: PlanFile;
  lockWait: LockWait;
  approval: Approval;
  recorder: Recorder;
  waits: Waits;
  inquiry: Inquiry;
  consent: Consent;
  changes: Changes;
  undo: Undo;
  backendChanges: BackendChanges;
  stages: Stages;
  remainder: Remainder;
  applier: Applier;
  health: Health;
  scheduler: Scheduler;
  listing: Listing;
  rounds: Rounds;
  rescue: Rescue;
  preflight: Preflight;
  diagnoser: Diagnoser;
  advisor: Advisor;
  ending: Ending;
}

/** What one part is given: the ports and parts that it names, and no others. */
export type Uses<Name extends keyof (Ports & Parts)> = Readonly<Pick<Ports & Parts, Name>>;
