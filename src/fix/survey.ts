import { openApproval } from '../engine/approval/approved-plan.js';
import { foresee, investigate } from '../engine/investigate/ask-playbooks.js';
import { type FixProposal, type FixSubject, noticeFlaws, proposeFix } from '../engine/investigate/lasting-fix.js';
import { recognise } from '../engine/investigate/recognise.js';
import type { Run } from '../engine/run/run.js';
import { digestOf } from '../journal/new-record.js';
import type { RunRecord } from '../journal/record.js';
import type { Finding } from '../playbook-api/index.js';
import { isUnder } from '../support/address.js';
import { UserError } from '../support/errors.js';
import { findUnknownArgument } from '../terraform/arguments.js';
import { findChange } from '../terraform/plan.js';
import type { SavedPlan } from '../terraform/saved-plan.js';

export interface FixSurvey {
  /** Undefined when terraform saved no plan. */
  baseline: SavedPlan | undefined;
  hasFailed: boolean;
  proposals: FixProposal[];
  unchecked: RunRecord['unchecked'];
}

/** Plans the configuration as it is, and asks the playbooks for the fix of each finding there and in the record. */
export async function survey(run: Run, record: RunRecord | undefined): Promise<FixSurvey> {
  const { invocation, playbooks, ui, cache, approval } = run;
  if (record) requireSameState(record, run);
  await requirePlannable(run);
  ui.tell({ type: 'step', text: 'Planning' });
  // A saved plan lends its variables. Only a whole plan of the files as they are now can show that nothing else changes.
  const trial = await cache.tryPlan({ targets: [], refresh: true });
  const baseline = await trial.open();
  const hasFailed = trial.result.exitCode !== 0;
  if (hasFailed) trial.result.showErrors();
  const plan = baseline?.plan;

  const failures = await investigate(run, recognise(hasFailed ? trial.result.errors : [], playbooks).findings);
  const { verdicts, unchecked } = plan ? await foresee(run, plan) : { verdicts: [], unchecked: [] };
  const recalled = (record?.findings ?? [])
    .filter(({ address }) => !address || (plan && findChange(plan, address)))
    // Of two findings at one address the later is kept, unless only the earlier has facts for a patch.
    .sort((a, b) => Number(Boolean(a.fix?.facts)) - Number(Boolean(b.fix?.facts)))
    .map(({ playbook, address, cause, fix }): Finding => ({ playbook, address, cause, facts: fix?.facts ?? {} }));
  const subjects: FixSubject[] = [
    ...(plan ? noticeFlaws(run, plan) : []).map((finding) => ({ finding })),
    ...[...failures, ...verdicts].map((verdict) => ({ finding: verdict.finding, verdict })),
  ];
  const keyOf = ({ playbook, address }: Finding) => `${playbook} ${address}`;
  const current = new Map(subjects.map((subject) => [keyOf(subject.finding), subject]));
  const past = new Map(recalled.map((finding) => [keyOf(finding), finding]));
  for (const [key, finding] of past) if (!current.has(key)) current.set(key, { finding, isRecalled: true });

  const targets = approval.saved?.archive.targets ?? invocation.values('target');
  const proposals = [...current]
    .filter(
      ([, { finding }]) => targets.length === 0 || targets.some((target) => isUnder(finding.address ?? '', target)),
    )
    .map(async ([key, subject]) => {
      const proposed = await proposeFix(run, { ...subject, recorded: past.get(key)?.facts }, plan);
      const proposal = { ...proposed, title: subject.finding.title ?? proposed.title };
      // A failure that is sure to come, such as a quota's, must not end as "Nothing to fix".
      const { verdict } = subject;
      if (proposal.advice || verdict?.kind !== 'refusal') return proposal;
      return { ...proposal, advice: `${verdict.finding.cause} ${verdict.next}` };
    });
  return { baseline, hasFailed, proposals: await Promise.all(proposals), unchecked };
}

async function requirePlannable(run: Run): Promise<void> {
  const { invocation, approval, cache } = run;
  const narrowing = ['destroy', 'refresh-only'].find((name) => invocation.isOn(name));
  const unknown =
    findUnknownArgument(invocation) ??
    (narrowing && `-${narrowing}`) ??
    invocation.pick('out', 'exclude', 'exclude-file', 'target-file')[0];
  if (unknown ?? invocation.isOn('refresh') === false)
    throw new UserError(`fix cannot plan with ${unknown ?? '-refresh=false'}.`);
  await openApproval(run);
  const mode = approval.saved?.archive.mode ?? 'normal';
  if (mode !== 'normal') throw new UserError(`fix needs a normal plan, and ${invocation.planFile} is a ${mode} plan.`);
  if (!(await cache.canPlan()))
    throw new UserError(
      'fix needs a plan that tf can save and read: a local run of terraform 1.5 or later, or of OpenTofu.',
    );
}

function requireSameState({ id, workspace, backend }: RunRecord, { directory: { origin } }: Run): void {
  if (workspace !== origin.workspace)
    throw new UserError(`run ${id} was in the workspace ${workspace}, and this is ${origin.workspace}.`);
  if (backend && backend !== digestOf(origin))
    throw new UserError(`run ${id} used another backend than this directory is set up for.`);
}
