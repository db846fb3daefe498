import { Advisor } from '../investigate/lasting-fix.js';
import { RepairQueue } from './repair-queue.js';
import { Announcer } from './announce.js';
import { Approval } from '../approval/check-plan.js';
import { Blocks } from './blocks.js';
import { Budget } from './limits.js';
import { Cancellation } from './cancellation.js';
import { Changes } from '../execute/writer/journal-first.js';
import { Consent } from '../consent/seek-consent.js';
import { Diagnoser } from '../investigate/diagnose.js';
import { Ending } from '../finish/finish-run.js';
import { Health } from '../investigate/health.js';
import { Inquiry } from '../investigate/ask-playbooks.js';
import { Ledger } from './history.js';
import { LockWait } from './lock-wait.js';
import type { Parts } from '../parts.js';
import { Person } from './ui.js';
import type { Ports } from '../ports/ports.js';
import { Preflight } from '../goals/preflight.js';
import { Recorder } from '../investigate/record-apply.js';
import { Rescue } from '../execute/save-unsaved-state.js';
import { Listing } from '../review/list-repairs.js';
import { PlanFile } from '../approval/plan-file.js';
import { Rounds } from '../consent/choose-repairs.js';
import { Applier } from '../execute/writer/apply.js';
import { BackendChanges } from '../execute/writer/change-backend.js';
import { Remainder } from '../execute/partial-heal.js';
import { Scheduler } from '../execute/next-plan.js';
import { Stages } from '../execute/targeted-plans.js';
import { Waits } from '../execute/wait.js';
import { Undo } from '../execute/writer/undo.js';
import { Views } from './cache.js';

export type Engine = Readonly<Ports & Parts>;

/** Makes the parts for one run. The compiler refuses an order in which a part comes before one that it uses. */
export function assemble(ports: Ports): Engine {
  return new Assembly(ports)
    .add('ledger', Ledger)
    .add('agenda', RepairQueue)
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
