import type { Ports } from '../ports/ports.js';
import { Approval } from './approval.js';
import { Cache, type InheritedBasis } from './cache.js';
import { Cancellation } from './cancellation.js';
import { History } from './history.js';
import { Limits } from './limits.js';
import { LockWait } from './lock-wait.js';
import { RepairQueue } from './repair-queue.js';
import { Ui } from './ui.js';

/** What one heal knows. Each piece keeps its own state, and none can change terraform's state or Azure. */
export interface Run extends Readonly<Ports> {
  readonly history: History;
  readonly approval: Approval;
  readonly repairQueue: RepairQueue;
  readonly cache: Cache;
  readonly limits: Limits;
  readonly cancellation: Cancellation;
  readonly lockWait: LockWait;
  readonly ui: Ui;
  /** Repairs are only listed in a plan file, so they need no consent yet. Only `PlanForReview` sets this. */
  readonly listsRepairs: boolean;
}

/** A follow-up plan's run inherits the variables, targets and replacements of the apply that stopped. */
export function openRun(ports: Ports, inherited?: InheritedBasis): Run {
  const history = new History();
  const approval = new Approval(ports.invocation, history);
  const repairQueue = new RepairQueue();
  const cancellation = new Cancellation(ports.interrupts);
  return {
    ...ports,
    ...{ history, approval, repairQueue, cancellation },
    cache: new Cache({ ...ports, history, approval, repairQueue, cancellation }, inherited),
    limits: new Limits(ports.settings, ports.clock, history),
    lockWait: new LockWait(ports, cancellation),
    ui: new Ui(ports, cancellation),
    listsRepairs: false,
  };
}
