import { describeError, type Diagnostic } from '../../errors/diagnostic.js';
import type { FindingRecord, RunRecord } from '../../journal/record.js';
import { toPage } from '../../journal/review.js';
import type { Verdict } from '../../playbook-api/index.js';
import { UserError } from '../../support/errors.js';
import { findUnknownArgument } from '../../terraform/arguments.js';
import type { Plan } from '../../terraform/plan.js';
import { openApproval } from '../approval/approved-plan.js';
import { hidePlaceholders } from '../approval/placeholders.js';
import { describeAdoption } from '../approval/rules/adoption-rule.js';
import { describeVerdict } from '../run/announce.js';
import type { Run } from '../run/run.js';
import { importBlocksOf, investigate } from './ask-playbooks.js';
import { describeDiagnoses, diagnoseErrors, improveDiagnoses } from './diagnose.js';
import { foreseeAll } from './find-orphans.js';
import { proposeFix } from './lasting-fix.js';
import { recognise } from './recognise.js';

export type Inspection = Pick<RunRecord, 'errors' | 'findings' | 'diagnoses' | 'unchecked' | 'review'> & {
  hasFailed: boolean;
};

const CUT_SHORT = 'The plan failed part of the way, so tf could not check the rest.';

/** For `tf heal check`: the failures that a plan is heading for. Without a plan file, it makes a plan. */
export async function inspectPlan(run: Run): Promise<Inspection> {
  const { invocation, playbooks, ui, cache, approval } = run;
  const unknown = findUnknownArgument(invocation);
  if (unknown) throw new UserError(`check cannot plan with ${unknown}.`);
  await openApproval(run);
  if (!(await cache.canPlan()))
    throw new UserError(
      'check needs a plan that tf can save and read: a local run of terraform 1.5 or later, or of OpenTofu.',
    );
  const trial = approval.saved ? undefined : await cache.tryPlan();
  const made = (approval.saved ?? (await trial?.open()))?.plan;
  const plan = made && hidePlaceholders(made, approval.review?.standIns ?? []);
  const errors = trial?.result.exitCode ? trial.result.errors : [];
  const { findings, unexplained } = recognise(errors, playbooks);
  const verdicts = await investigate(run, findings);
  const { verdicts: foreseen, unchecked } = plan
    ? await foreseeAll(run, plan, { refresh: false })
    : { verdicts: [], unchecked: [] };
  const hasMatchedError = (playbook: string) => findings.some((finding) => finding.playbook === playbook);
  verdicts.push(...foreseen.filter(({ finding }) => !hasMatchedError(finding.playbook)));

  const isCutShort = !plan || Boolean(plan.errored);
  const hasFailed = isCutShort && (trial ? findings.length === 0 : verdicts.length === 0);
  if (hasFailed || unexplained.length) trial?.result.showErrors();
  const page = approval.review && toPage(approval.review, invocation.planFile ?? '');
  // A plan with the proposed imports shows what they would change.
  const imports = isCutShort ? [] : verdicts.flatMap(importBlocksOf);
  const withImports = imports.length ? await cache.currentPlan({ imports, refresh: false }) : undefined;
  const advice = await Promise.all(verdicts.map((verdict) => describeFix(run, verdict, plan)));
  const found = verdicts.map((verdict, index) => ({
    ...describeVerdict(run, verdict),
    lastingFix: advice[index] ?? '',
    wouldChange: withImports && describeAdoption(withImports, verdict.finding.address),
  }));
  const isNew = (listed: FindingRecord) =>
    !found.some(({ playbook, address }) => playbook === listed.playbook && address === listed.address);
  const hasNoRepair = (error: Diagnostic) =>
    !verdicts.some(({ kind, finding }) => kind === 'repair' && finding.diagnostic === error);
  const diagnosed = await improveDiagnoses(run, diagnoseErrors(run, errors.filter(hasNoRepair), unexplained));
  return ui.mask({
    errors: errors.map(describeError),
    findings: [...found, ...(page?.repairs.filter(isNew) ?? [])],
    diagnoses: describeDiagnoses(run, diagnosed),
    review: page,
    unchecked: isCutShort ? [...unchecked, { playbook: 'all', address: null, reason: CUT_SHORT }] : unchecked,
    hasFailed,
  });
}

/** `check` prints a refusal's next step anyway, so advice that would repeat it is left out. */
async function describeFix(run: Run, verdict: Verdict, plan: Plan | undefined): Promise<string> {
  const { advice, patches } = await proposeFix(run, { finding: verdict.finding, verdict }, plan);
  const isSaid = verdict.kind === 'refusal' && (patches.length > 0 || advice.endsWith(verdict.next));
  return [isSaid ? '' : advice, patches.length ? '`tf heal fix` may have a patch.' : ''].join(' ').trim();
}
