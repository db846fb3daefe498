import { canBeTriedOnCopy, riskOf } from '../../actions/index.js';
import { digestOf } from '../../journal/new-record.js';
import type { ListedRepair, Review } from '../../journal/review.js';
import type { Repair, Verdict } from '../../playbook-api/index.js';
import { Stop } from '../../support/stop.js';
import { findAction, type Plan } from '../../terraform/plan.js';
import type { SavedPlan } from '../../terraform/saved-plan.js';
import { listPlaceholders } from '../approval/placeholders.js';
import { describeAdoption } from '../approval/rules/adoption-rule.js';
import { failedUpdateLost } from '../approval/violations.js';
import { toListed } from '../consent/listed-repairs.js';
import type { Survey } from '../investigate/ask-playbooks.js';
import { awaitsOrphan } from '../investigate/find-orphans.js';
import { describeVerdict } from '../run/announce.js';
import type { Run } from '../run/run.js';

/** What an apply that stopped hands on to its follow-up plan. */
export interface Handover {
  /** The repairs that it proposed and did not finish. */
  repairs: Repair[];
  /** Its repairs of failed updates and half-made objects, which no plan shows. Each has the names for `--heal-finish`. */
  unfinished: Map<Repair, string[]>;
  /** The addresses whose failed update this plan would not send again. */
  listLostUpdates(plan: Plan): string[];
}

const UNFAITHFUL =
  'The plan was made in another folder, where abspath() or a data source that writes files may give other values.';

/** The list of repairs for the plan file. It stops if the plan and its list would pass over a failed update. */
export async function listRepairs(run: Run, saved: SavedPlan, survey: Survey, handover?: Handover): Promise<Review> {
  const { directory, history, cache, ui } = run;
  const { plan } = saved;
  const isAgainstCopy = saved.request.stateCopy !== undefined;
  const { lineage, serial } = isAgainstCopy ? await cache.state() : saved.archive.state;
  const handedOn = handover?.repairs ?? [];
  // A wait for one of the plan's own errors, or for an orphan, is over, and does not concern the apply.
  const isOver = ({ finding, actions }: Repair) =>
    finding.diagnostic && riskOf(actions) === 'none' && !actions.some(canBeTriedOnCopy);
  const certain = history
    .all('proposed')
    .flatMap(({ repair }) => (isOver(repair) || awaitsOrphan(run, repair) ? [] : repair));
  const conditional = [
    ...survey.verdicts.flatMap(({ reviewable }) => reviewable ?? []),
    ...handedOn.filter((repair) => !certain.includes(repair)),
  ];
  const entries = [
    ...certain.map((repair) => toEntry(run, repair, plan, { keepsError: handedOn.includes(repair) })),
    ...conditional.map((repair) => toEntry(run, repair, plan, { isConditional: true })),
  ];
  const isWarning = ({ kind, reviewable }: Verdict) => kind === 'warning' && !reviewable;
  const warnings = ui.mask(survey.verdicts.filter(isWarning).map((verdict) => describeVerdict(run, verdict)));
  const inputs = directory.describeInputs();
  if (inputs?.unseen?.length) warnings.push(warnOfMocks(inputs.unseen));
  const isUnfaithful = isAgainstCopy && !directory.isTemporaryCopyFaithful();
  const gaps = isUnfaithful ? [{ playbook: 'all', address: null, reason: UNFAITHFUL }] : [];
  const repairs = withoutRepeats(entries);
  for (const [repair, finishes] of handover?.unfinished ?? [])
    repairs.push({ ...toEntry(run, repair, plan), finishes });

  const forcesUpdate = ({ address, finishes, isConditional, error }: ListedRepair) =>
    finishes ?? (!isConditional && !error && findAction(plan, address ?? '') === 'no-op');
  const forced = repairs.filter(forcesUpdate).map(({ address }) => address);
  const lost = handover?.listLostUpdates(plan).filter((address) => !forced.includes(address)) ?? [];
  if (lost.length) throw new Stop(failedUpdateLost(lost));
  return {
    schema: 1,
    state: { backend: digestOf(directory.origin), workspace: directory.origin.workspace, lineage, serial },
    ...{ isAgainstCopy, standIns: listPlaceholders(run), repairs, warnings },
    inputs,
    unchecked: ui.mask([...survey.unchecked, ...gaps]),
  };
}

const warnOfMocks = (blocks: string[]): Review['warnings'][number] => ({
  playbook: 'terragrunt',
  title: "The plan may hold a dependency's mock_outputs",
  verdict: 'warning',
  cause: `A dependency's output reaches terraform through ${blocks.join(', ')}. tf cannot check at the apply whether such a value has changed.`,
  reason: 'Approve this plan only if the dependency is applied, and has no changes of its own.',
  lastingFix: 'Pass the value in `inputs`.',
  ...{ address: null, file: null, line: null, evidence: [], steps: [], commands: [], undo: [] },
});

/** With `keepsError`, the entry has the error that showed the repair, since no check of a plan would find it again. */
function toEntry(
  run: Run,
  repair: Repair,
  plan: Plan,
  { isConditional = false, keepsError = false } = {},
): ListedRepair {
  const { address, diagnostic } = repair.finding;
  const shown = { ...describeVerdict(run, repair), wouldChange: describeAdoption(plan, address), isConditional };
  const error = keepsError && diagnostic ? run.ui.mask({ ...diagnostic, kind: 'error' as const }) : undefined;
  return { ...run.ui.mask(shown), actions: repair.actions.map(toListed), error };
}

/** Of two entries that permit the same, the first stays. */
function withoutRepeats(entries: ListedRepair[]): ListedRepair[] {
  const keyOf = ({ playbook, address, actions }: ListedRepair) => JSON.stringify([playbook, address, actions]);
  return [...new Map(entries.toReversed().map((entry) => [keyOf(entry), entry])).values()].reverse();
}
