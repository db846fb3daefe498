import { kindOf } from '../../actions/index.js';
import { describeError, type Diagnostic } from '../../errors/diagnostic.js';
import type { FindingRecord, RunRecord } from '../../journal/record.js';
import { toPage } from '../../journal/review.js';
import type { Verdict } from '../../playbook-api/index.js';
import { UserError } from '../../support/errors.js';
import { findUnknownArgument } from '../../terraform/arguments.js';
import type { Plan } from '../../terraform/plan.js';
import { describeAdoption } from '../approval/rules/adoption-rule.js';
import type { Uses } from '../parts.js';
import { recognise } from './recognise.js';
import { hidePlaceholders } from '../approval/placeholders.js';

export type Inspection = Pick<RunRecord, 'errors' | 'findings' | 'diagnoses' | 'unchecked' | 'review'> & {
  hasFailed: boolean;
};

/** What a plan is heading for, with nothing changed. Without a saved plan, it makes one. */
export async function inspectPlan(
  uses: Uses<
    | 'invocation'
    | 'playbooks'
    | 'person'
    | 'announcer'
    | 'views'
    | 'planFile'
    | 'approval'
    | 'inquiry'
    | 'diagnoser'
    | 'advisor'
  >,
): Promise<Inspection> {
  const { invocation, playbooks, person, announcer, views, approval, inquiry, diagnoser } = uses;
  const unknown = findUnknownArgument(invocation);
  if (unknown) throw new UserError(`check cannot plan with ${unknown}.`);
  await approval.begin();
  if (!(await views.canPlan())) {
    throw new UserError('check needs a plan that tf can save and read: terraform 1.5 or OpenTofu, and local runs.');
  }
  const trial = approval.saved ? undefined : await views.tryPlan();
  const { review } = uses.planFile;
  const made = (approval.saved ?? (await trial?.open()))?.plan;
  const plan = made && hidePlaceholders(made, review?.standIns ?? []);
  const errors = trial?.result.exitCode ? trial.result.errors : [];
  const { findings, unexplained } = recognise(errors, playbooks);
  const verdicts = await inquiry.investigate(findings);
  const { verdicts: foreseen, unchecked } = plan ? await inquiry.foresee(plan) : { verdicts: [], unchecked: [] };
  const hasFoundItself = (playbook: string) => findings.some((finding) => finding.playbook === playbook);
  verdicts.push(...foreseen.filter(({ finding }) => !hasFoundItself(finding.playbook)));

  const isCutShort = !plan || Boolean(plan.errored);
  const gap = {
    playbook: 'all',
    address: null,
    reason: 'The plan stops at its errors, and what follows them is not in it.',
  };
  const hasFailed = isCutShort && (trial ? findings.length === 0 : verdicts.length === 0);
  if (hasFailed || unexplained.length) trial?.result.showErrors();
  const page = review && toPage(review, invocation.planFile ?? '');
  const imported = isCutShort ? undefined : await previewImports(verdicts, views);
  const advice = await Promise.all(verdicts.map((verdict) => uses.advisor.describe(verdict, plan)));
  const found = verdicts.map((verdict, index) => ({
    ...announcer.describe(verdict),
    lastingFix: advice[index] ?? '',
    wouldChange: imported && describeAdoption(imported, verdict.finding.address),
  }));
  const isNew = (listed: FindingRecord) =>
    !found.some(({ playbook, address }) => playbook === listed.playbook && address === listed.address);
  const isRepaired = (error: Diagnostic) =>
    verdicts.some(({ kind, finding }) => kind === 'repair' && finding.diagnostic === error);
  const standing = errors.filter((error) => !isRepaired(error));
  const diagnosed = await diagnoser.investigate(diagnoser.matchErrors(standing, unexplained));
  return person.mask({
    errors: errors.map(describeError),
    findings: [...found, ...(page?.repairs.filter(isNew) ?? [])],
    diagnoses: diagnoser.describe(diagnosed),
    review: page,
    unchecked: isCutShort ? [...unchecked, gap] : unchecked,
    hasFailed,
  });
}

/** The plan with the proposed imports, which shows what adopting would change. */
async function previewImports(verdicts: readonly Verdict[], views: Uses<'views'>['views']): Promise<Plan | undefined> {
  const actions = verdicts.flatMap((verdict) => (verdict.kind === 'repair' ? verdict.actions : []));
  const imports = actions.flatMap((action) => kindOf(action).inPlan?.importBlock?.(action) ?? []);
  return imports.length ? views.currentPlan({ imports, refresh: false }) : undefined;
}
