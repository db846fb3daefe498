import type { Dependencies } from '../../../terraform/dependencies.js';
import type { PlanArchive } from '../../../terraform/plan-archive.js';
import { actionOf, type Plan, type ResourceChange } from '../../../terraform/plan.js';
import type { Instance, State } from '../../../terraform/state.js';
import type { Call, Tracer } from '../../../terraform/tracer.js';
import type { History, ResourceHistory } from '../../run/history.js';

/** A printed plan has no archive. */
export interface PlanInHand {
  plan: Plan;
  /** Of a saved plan that is set against a printed plan: the same as terraform printed it. */
  printedPlan?: Plan;
  /** Of a printed plan: the state that its apply left, which holds what its data sources gave. */
  stateAfter?: State;
  archive?: Pick<PlanArchive, 'origin' | 'state' | 'sources' | 'functionResults'>;
}

/** All that the gate knows. */
export interface RuleInput {
  /** Undefined under `-auto-approve`, until a plan has been made to its end. */
  approved: PlanInHand | undefined;
  /** With no approved plan: one from before tf first edited state. It bounds deletes alone. */
  baseline?: Plan;
  /** The data sources that the approved plan left for its apply, as that first read them. */
  lateReads?: Instance[];
  candidate: PlanInHand;
  /** A `stage` is a targeted part of the whole. A `preview` is the whole, before state is edited to force a change. */
  role: 'whole' | 'targeted' | 'preview';
  history: History;
  /** Of the candidate. */
  dependencies: Pick<Dependencies, 'ofAttribute' | 'referencesOf' | 'referencesOfOutput' | 'referencesOfProvider'>;
  tracer: Pick<Tracer, 'argumentsOf' | 'ignoredArgumentsOf' | 'callsBehind' | 'callsBehindOutput'>;
  /** A file that the call may read, and that was written during this run. */
  findChangedFile(call: Call): string | undefined;
  hasDestroyProvisioner(address: string): boolean;
}

/** One change of the candidate, beside what was approved and done at its address. */
export interface PairedChange {
  change: ResourceChange;
  counterpart: ResourceChange | undefined;
  resourceHistory: ResourceHistory;
}

/** Something that the approval does not cover. The reason completes a sentence that starts with the address. */
export interface Violation {
  address: string;
  reason: string;
  /** Lines of a diff. They alone hold values, and never sensitive ones. */
  diff?: string[];
  /** What to do, where a new plan would do the same harm and no reviewer could see it there. */
  next?: string;
}

export type Rule = (pairs: readonly PairedChange[], input: RuleInput) => Violation[];

/** A rule that judges each change on its own, and gives a reason or nothing. */
export const forEachChange =
  (judge: (pair: PairedChange, input: RuleInput) => string | undefined): Rule =>
  (pairs, input) =>
    pairs.flatMap((pair) => {
      const reason = judge(pair, input);
      return reason ? { address: pair.change.address, reason } : [];
    });

/** "created", "replaced" and so on. */
export function participleOf(change: ResourceChange): string {
  const action = actionOf(change);
  if (action === 'no-op') return 'imported';
  return action === 'forget' ? 'forgotten' : `${action}d`;
}

/** The object is what a failed create of this run left, which no approved plan has shown. */
export function isOwnTaint({
  change,
  resourceHistory: { failure, taintedIds },
}: Pick<PairedChange, 'change' | 'resourceHistory'>): boolean {
  // Under create_before_destroy, a retry deposes it, and may fail again before the delete.
  if (change.deposed) return taintedIds.some((id) => id === change.change.before?.id);
  const mayBeOwn = failure?.operation === 'create' && failure.taint !== 'older' && !failure.isReviewed;
  return change.action_reason === 'replace_because_tainted' && mayBeOwn;
}
