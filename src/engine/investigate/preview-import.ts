import { kindOf } from '../../actions/index.js';
import { refuse, type Repair, type Verdict } from '../../playbook-api/index.js';
import { actionOf, findChange, isDestructive, type Plan, type ResourceChange } from '../../terraform/plan.js';
import { listIgnoredGaps, nameOverwritten } from '../approval/rules/adoption-rule.js';
import type { Run } from '../run/run.js';

/**
 * Adds to a verdict what a plan with its import shows. `create` is the change that the import replaces. It `needsReview`
 * if it would overwrite a value or leave one behind, which a person should see first.
 */
export function previewImport({ directory }: Run, verdict: Verdict, plan: Plan, create: ResourceChange | undefined) {
  const change = findChange(plan, verdict.finding.address ?? '');
  if (verdict.kind !== 'repair' || !change?.change.importing) return { verdict, needsReview: false };
  const { finding, evidence, ownership, actions, adopts, warning } = verdict;
  const [{ refusal, isSettled } = {}] = actions.flatMap((one) => kindOf(one).inPlan?.preview?.(one, plan) ?? []);
  if (refusal) return { verdict: refuse(finding, { ...refusal, evidence, ownership }), needsReview: false };
  if (!adopts || !ownership || isDestructive(change)) return { verdict, needsReview: false };

  const isUpdated = actionOf(change) === 'update' && !isSettled;
  const overwritten = isUpdated ? nameOverwritten(change, plan).join(', ') : '';
  const onUpdate =
    overwritten &&
    `After the import, the apply would overwrite its ${overwritten}. So the import needs your answer at the prompt or a reviewed plan.`;
  const gaps = create ? listIgnoredGaps(change, create, directory.tracerOf(plan)).join(', ') : '';
  const onGaps = `Azure does not show its ${gaps} as configured, and ignore_changes keeps that out of an update. To send it, take it out of ignore_changes for one apply.`;
  const amended: Repair = {
    ...verdict,
    warning: [onUpdate, warning].filter(Boolean).join(' '),
    ownership: gaps ? { ...ownership, lost: [...(ownership.lost ?? []), onGaps] } : ownership,
  };
  return {
    verdict: amended,
    needsReview: Boolean(overwritten || ownership.lost?.length || (gaps && ownership.isByThisIdentity)),
  };
}
