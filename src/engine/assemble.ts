import { Advisor } from './advisor.js';
import { Agenda } from './agenda.js';
import { Announcer } from './announcer.js';
import { Approval } from './approval.js';
import { Blocks } from './blocks.js';
import { Budget } from './budget.js';
import { Cancellation } from './cancellation.js';
import { Changes } from './scheduler/changes.js';
import { Consent } from './consent.js';
import { Diagnoser } from './diagnoser.js';
import { Ending } from './ending.js';
import { Health } from './health.js';
import { Inquiry } from './inquiry.js';
import { Ledger } from './ledger.js';
import { LockWait } from './lock-wait.js';
import type { Parts } from './parts.js';
import { Person } from './person.js';
import type { Ports } from './ports.js';
import { Preflight } from './preflight.js';
import { Recorder } from './recorder.js';
import { Rescue } from './rescue.js';
import { Listing } from './review/listing.js';
import { PlanFile } from './review/plan-file.js';
import { Rounds } from './rounds.js';
import { Applier } from './scheduler/applier.js';
import { BackendChanges } from './scheduler/backend-changes.js';
import { Remainder } from './scheduler/remainder.js';
import { Scheduler } from './scheduler/scheduler.js';
import { Stages } from './scheduler/stages.js';
import { Waits } from './scheduler/waits.js';
import { Undo } from './undo.js';
import { Views } from './views.js';

export type Engine = Readonly<Ports & Parts>;

/** Makes the parts for one run. The compiler refuses an order in which a part comes before one that it uses. */
export function assemble(ports: Ports): Engine {
  return new Assembly(ports)
    .add('ledger', Ledger)
    .add('agenda', Agenda)
    .add('cancellation', Cancellation)
    .add('budget', Budget)
    .add('person', Person)
    .add('announcer', Announcer)
    .add('views', Views)
    .add('blocks', Blocks)
    .add('planFile', PlanFile)
    .add('lockWait', LockWait)
    .add('approval', Approval)
    .add('recorder', Recorder)
    .add('waits', Waits)
    .add('inquiry', Inquiry)
    .add('consent', Consent)
    .add('changes', Changes)
    .add('undo', Undo)
    .add('backendChanges', BackendChanges)
    .add('stages', Stages)
    .add('remainder', Remainder)
    .add('applier', Applier)
    .add('health', Health)
    .add('scheduler', Scheduler)
    .add('listing', Listing)
    .add('rounds', Rounds)
    .add('rescue', Rescue)
    .add('preflight', Preflight)
    .add('diagnoser', Diagnoser)
    .add('advisor', Advisor)
    .add('ending', Ending).made;
}

class Assembly<Made> {
  constructor(readonly made: Made) {}

  add<Name extends keyof Parts>(name: Name, Part: new (uses: Made) => Parts[Name]): Assembly<Made & Pick<Parts, Name>> {
    return new Assembly({ ...this.made, [name]: new Part(this.made) } as Made & Pick<Parts, Name>);
  }
}
