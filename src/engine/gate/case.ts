import type { Dependencies } from '../../terraform/dependencies.js';
import type { PlanArchive } from '../../terraform/plan-archive.js';
import { actionOf, type Plan, type ResourceChange } from '../../terraform/plan.js';
import type { Instance, State } from '../../terraform/state.js';
import type { Call, Tracer } from '../../terraform/tracer.js';
import type { History, Past } from '../ledger.js';

/** An outline has no archive. */
export interface PlanInHand {
  plan: Plan;
  /** Of a saved plan that is set against an outline: the same as terraform printed it. */
  outline?: Plan;
  /** Of an outline: the state that its apply left, which holds what its data sources gave. */
  stateAfter?: State;
  archive?: Pick<PlanArchive, 'origin' | 'state' | 'sources' | 'functionResults'>;
}

/** All that the gate knows. */
export interface Case {
  /** Undefined under `-auto-approve`, until a plan has been made to its end. */
  approved: PlanInHand | undefined;
  /** With no approved plan: one from before tf first edited state. It bounds deletes alone. */
  baseline?: Plan;
  /** The data sources that the approved plan left for its apply, as that first read them. */
  lateReads?: Instance[];
  candidate: PlanInHand;
  /** A `stage` is a targeted part of the whole. A `preview` is the whole, before state is edited to force a change. */
  role: 'whole' | 'stage' | 'preview';
  history: History;
  /** Of the candidate. */
  dependencies: Pick<Dependencies, 'ofAttribute' | 'referencesOf' | 'referencesOfOutput' | 'referencesOfProvider'>;
  tracer: Pick<Tracer, 'argumentsOf' | 'ignoredArgumentsOf' | 'callsBehind' | 'callsBehindOutput'>;
  /** A file that the call may read, and that was written during this run. */
  findChangedFile(call: Call): string | undefined;
  hasDestroyProvisioner(address: string): boolean;
}

/** One change of the candidate, beside what was approved and done at its address. */
export interface Step {
  change: ResourceChange;
  counterpart: ResourceChange | undefined;
  past: Past;
}

/** Something that the approval does not cover. The reason completes a sentence that starts with the address. */
export interface Objection {
  address: string;
  reason: string;
  /** Lines of a diff. They alone hold values, and never sensitive ones. */
  diff?: string[];
  /** What to do, where a new plan would do the same harm and no reviewer could see it there. */
  next?: string;
}

export type Rule = (steps: readonly Step[], of: Case) => Objection[];

/** A rule that judges each change on its own, and gives a reason or nothing. */
export const forEachStep =
  (judge: (step: Step, of: Case) => string | undefined): Rule =>
  (steps, of) =>
    steps.flatMap((step) => {
      const reason = judge(step, of);
      return reason ? { address: step.change.address, reason } : [];
    });

/** "created", "replaced" and so on. */
export function participleOf(change: ResourceChange): string {
  const action = actionOf(change);
  if (action === 'no-op') return 'imported';
  return action === 'forget' ? 'forgotten' : `${action}d`;
}

/** The object is what a failed create of this run left, which no approved plan has shown. */
export function isOwnTaint({ change, past: { failure, taintedIds } }: Pick<Step, 'change' | 'past'>): boolean {
  // Under create_before_destroy, a retry deposes it, and may fail again before the delete.
  if (change.deposed) return taintedIds.some((id) => id === change.change.before?.id);
  const mayBeOwn = failure?.operation === 'create' && failure.taint !== 'older' && !failure.isReviewed;
  return change.action_reason === 'replace_because_tainted' && mayBeOwn;
}
