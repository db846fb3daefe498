import type { Placeholder, StateEvent } from '../../actions/plan-context.js';
import type { Diagnostic } from '../../errors/diagnostic.js';
import type { FindingRecord } from '../../journal/record.js';
import type { Finding, Repair, Verdict } from '../../playbook-api/index.js';
import type { StopDetails } from '../../support/stop.js';
import type { Plan, ResourceChange } from '../../terraform/plan.js';
import type { StateDraft } from '../../terraform/state.js';
import type { ResourceOperation, Transcript } from '../../terraform/transcript.js';

/** Something that has happened in this run. */
export type HistoryEvent = ResourceEvent | RunEvent;

/** Who made the tainted object that is in state after a failed create: that create, or something earlier. */
export type Taint = 'own' | 'older' | 'unknown';

export interface FailureEvent {
  /** `failed-earlier`: `--heal-finish` says that it failed in an earlier run. */
  kind: 'failed' | 'failed-earlier';
  operation: ResourceOperation;
  error: Diagnostic;
  /** The change, as the plan that failed had it. */
  sent?: ResourceChange;
  /** Set for `failed-earlier` only: the attributes that the flag names, if it names any. */
  named?: string[];
  taint?: Taint;
  /** The id of the tainted object that this create left. */
  taintedId?: string;
}

export type ResourceEvent = StateEvent | ({ address: string } & (ApplyEvent | FailureEvent | DecisionEvent));

type ApplyEvent =
  | { kind: 'began'; elapsed: number }
  | { kind: 'created' | 'updated' }
  | { kind: 'destroyed'; id?: string; isDeposed: boolean }
  /** Neither the output nor state shows whether the change was made. `not-begun` later shows that it was not. */
  | { kind: 'unsure' | 'not-begun' }
  /** A refresh brought somebody else's change into state. */
  | { kind: 'drifted' }
  /** A refresh brought into state what the failure had left in Azure. */
  | { kind: 'refreshed' };

type DecisionEvent =
  /** tf looked into a failed update. Azure does not show these attributes, and a new plan would not send them again. */
  | { kind: 'unsent'; attributes: string[]; isPlannedAgain: boolean; mayBeUnchanged?: boolean }
  /** A playbook knew the resource's latest error. */
  | { kind: 'recognised' }
  | { kind: 'replacement-requested' }
  /** A newly approved plan has a change for the resource. Nothing that was done earlier counts as that change. */
  | { kind: 'approved' }
  /** No plan of this run may change the resource any more. `behind` is the blocked address that it depends on. */
  | { kind: 'blocked'; behind?: string };

type RunEvent =
  | { kind: 'plan-approved' }
  /** An apply of a whole plan began, which put that plan's refresh into state. */
  | { kind: 'whole-apply-began' }
  /** Terraform actions ran. */
  | { kind: 'invoked'; count: number }
  | { kind: 'attempt-ended'; errors: Diagnostic[] }
  | CutShort
  /** tf saved the state that terraform could not. These are the attempt's other errors. */
  | { kind: 'state-saved'; errors: Diagnostic[] }
  /** No playbook knew these errors of the latest attempt. */
  | { kind: 'unmatched'; errors: Diagnostic[] }
  /** tf tried again despite such errors, which it does only once. */
  | { kind: 'unmatched-tolerated' }
  /** A playbook gave a verdict on a failure that the next plan would have passed over. */
  | { kind: 'examined'; error: Diagnostic }
  | { kind: 'announced'; verdict: Verdict; entry: FindingRecord }
  /** A playbook answered an error with a repair that changes state or Azure. */
  | { kind: 'offered'; finding: Finding }
  /** tf sought consent for a repair. */
  | { kind: 'proposed'; repair: Repair }
  /** These repairs were not made, since one of them needs `--heal-allow`. */
  | { kind: 'unpermitted'; repairs: Repair[] }
  /** A lock outlasted the wait, and tf looked past it. Or tf released it, and so its run counts as stopped. */
  | { kind: 'lock-met' | 'lock-released'; stoppedRun: NonNullable<Repair['stoppedRun']> }
  /** A look at the whole plan showed objects that Azure has and state lacks. */
  | { kind: 'orphans-found' }
  /** A plan with the imports of these findings does more than `--heal-allow` can permit. */
  | { kind: 'imports-need-review'; findings: Finding[] }
  /** tf looked for such objects in a plan that had the lock. */
  | { kind: 'looked-with-lock' }
  /** The person said no to these repairs. */
  | { kind: 'declined'; repairs: Repair[] }
  /** A stop blocked only its own addresses. It ends the run once the rest is applied. */
  | { kind: 'stop-deferred'; why: StopDetails }
  /** Repairs were made in a copy of state, which all later plans use. */
  | { kind: 'copy-edited'; stateCopy: StateDraft; placeholders: Placeholder[] }
  /** Parallelism was halved. */
  | { kind: 'slowed-down' }
  /** Another attempt began. */
  | { kind: 'retried' };

/** The attempt that has just ended was interrupted, or had an error after which no playbook may go on. */
export interface CutShort {
  kind: 'cut-short';
  transcript: Transcript;
  errors: Diagnostic[];
  plan: Plan | undefined;
}
