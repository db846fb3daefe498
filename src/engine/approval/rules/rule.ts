import type { Dependencies } from '../../../terraform/dependencies.js';
import type { PlanArchive } from '../../../terraform/plan-archive.js';
import { actionOf, type Plan, type ResourceChange } from '../../../terraform/plan.js';
import type { Instance, State } from '../../../terraform/state.js';
import type { Call, Tracer } from '../../../terraform/tracer.js';
import type { History } from '../../run/history.js';
import type { ResourceHistory } from '../../run/resource-history.js';

/** A saved plan, or one that terraform only printed. A printed plan has its values only as text, and no archive. */
export interface PlanInHand {
  plan: Plan;
  /** For a saved plan that is compared with a printed one: the saved plan as terraform printed it. */
  printedPlan?: Plan;
  /** For a printed plan: the state that its apply left, which holds what its data sources gave. */
  stateAfter?: State;
  archive?: Pick<PlanArchive, 'origin' | 'state' | 'sources' | 'functionResults'>;
}

/** A `targeted` plan is a part of the `whole`. A `preview` is the whole, before tf edits state to force a change. */
export type PlanRole = 'whole' | 'targeted' | 'preview';

/** All that the approval rules know. */
export interface RuleInput {
  /** Undefined under `-auto-approve`, until a plan has been made to its end. */
  approved: PlanInHand | undefined;
  /** Without an approved plan: a plan from before tf first edited state. It limits deletes only. */
  baseline?: Plan;
  /** The data sources that the approved plan left for its apply, as they were first read. */
  lateReads?: Instance[];
  /** The plan that tf wants to apply. */
  candidate: PlanInHand;
  role: PlanRole;
  history: Pick<History, 'of' | 'actionsInvoked' | 'isPartial'>;
  /** The candidate's references, and the function calls behind its arguments. */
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

/** Whether the change deletes an object that a failed create of this run left. No approved plan has shown that object. */
export function isOwnTaint({
  change,
  resourceHistory: { failure, taintedIds },
}: Pick<PairedChange, 'change' | 'resourceHistory'>): boolean {
  // Under create_before_destroy, a retry deposes the object, and may fail again before it deletes it.
  if (change.deposed) return taintedIds.some((id) => id === change.change.before?.id);
  const mayBeOwn = failure?.operation === 'create' && failure.taint !== 'older' && !failure.isReviewed;
  return change.action_reason === 'replace_because_tainted' && mayBeOwn;
}
