import type { Advisor } from './advisor.js';
import type { Agenda } from './agenda.js';
import type { Announcer } from './announcer.js';
import type { Approval } from './approval.js';
import type { Blocks } from './blocks.js';
import type { Budget } from './budget.js';
import type { Cancellation } from './cancellation.js';
import type { Changes } from './scheduler/changes.js';
import type { Consent } from './consent.js';
import type { Diagnoser } from './diagnoser.js';
import type { Ending } from './ending.js';
import type { Health } from './health.js';
import type { Inquiry } from './inquiry.js';
import type { Ledger } from './ledger.js';
import type { LockWait } from './lock-wait.js';
import type { Person } from './person.js';
import type { Ports } from './ports.js';
import type { Preflight } from './preflight.js';
import type { Recorder } from './recorder.js';
import type { Rescue } from './rescue.js';
import type { Listing } from './review/listing.js';
import type { PlanFile } from './review/plan-file.js';
import type { Rounds } from './rounds.js';
import type { Applier } from './scheduler/applier.js';
import type { BackendChanges } from './scheduler/backend-changes.js';
import type { Remainder } from './scheduler/remainder.js';
import type { Scheduler } from './scheduler/scheduler.js';
import type { Stages } from './scheduler/stages.js';
import type { Waits } from './scheduler/waits.js';
import type { Undo } from './undo.js';
import type { Views } from './views.js';

/** The parts of the engine, in the order in which `assemble` makes them. Each may use only those above it. */
export interface Parts {
  ledger: Ledger;
  agenda: Agenda;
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
