import { digestOf } from '../../journal/new-record.js';
import { parseReview, type Review } from '../../journal/review.js';
import { codeOf, messageOf } from '../../support/errors.js';
import { PLAN_AGAIN, Stop, type StopDetails } from '../../support/stop.js';
import { compareOrigins } from '../../terraform/origin.js';
import type { SavedPlan } from '../../terraform/saved-plan.js';
import { listChangedInputs } from '../../terraform/terragrunt/inputs.js';
import type { Run } from '../run/run.js';

interface PlanFile {
  saved: SavedPlan;
  review?: Review;
}

/**
 * Opens the plan file that the user asked to apply, and under `reviewed` its list of repairs. A file that was made
 * against a copy of state comes back as a plan for the real state. Such a plan limits others, and is never applied.
 */
export async function openPlanFile(run: Run): Promise<PlanFile> {
  const { settings, directory } = run;
  const { saved, review } = await readPlanFile(run);
  const { archive } = saved;
  if (!review?.isAgainstCopy) {
    // Terraform applies a plan file to the state that the file names, but tf's other commands use the directory's.
    const differing = compareOrigins(archive.origin, directory.origin);
    if (differing) throw isForOther(run, differing);
    if (!review || settings.mode !== 'reviewed') return { saved };
    const isOwn = review.state.serial === archive.state.serial && review.state.lineage === archive.state.lineage;
    if (!isOwn) throw unusable(run, 'holds a list of repairs that was made for another plan');
  }
  if (settings.mode !== 'reviewed') throw needsReviewedMode(run);
  if (review.state.workspace !== directory.origin.workspace) throw isForOther(run, 'workspace');
  if (review.state.backend !== digestOf(directory.origin)) throw isForOther(run, 'backend');
  requireSameInputs(run, review);
  if (!review.isAgainstCopy) return { saved, review };
  const real = { ...archive, origin: directory.origin, state: archive.state.toCopy(review.state) };
  return { saved: { ...saved, archive: real, request: { stateCopy: archive.state } }, review };
}

/** Terraform refuses a plan that was made against a copy, with an error about lineages. This gives the real cause. */
export function requireModeOfPlanFile(run: Run): void {
  const { settings, directory } = run;
  if (settings.mode !== 'reviewed' && readReview(run, directory.readPlanArchive()?.review)?.isAgainstCopy)
    throw needsReviewedMode(run);
}

/** Whether state has been written since the user's plan file was made, other than by this run. Call it after `openApproval`. */
export async function isPlanFileStale({ approval: { kind, saved }, history, journal, cache }: Run): Promise<boolean> {
  const hasWritten = history.hasBegunApplying || journal.record.changes.some(({ backup }) => backup);
  return (
    kind === 'saved' && !hasWritten && saved !== undefined && !saved.archive.state.isSameVersion(await cache.state())
  );
}

/** The command, or the plan file that it applies, is neither for `-destroy` nor for `-refresh-only`. */
export function isNormalPlan({ invocation, directory }: Run): boolean {
  const archive = directory.readPlanArchive();
  return archive ? archive.mode === 'normal' : !invocation.isOn('destroy') && !invocation.isOn('refresh-only');
}

export const STALE_PLAN: StopDetails = {
  code: 'plan-unusable',
  reason: 'The saved plan is stale: state has changed since it was made.',
  next: 'Plan again.',
};

export function requireUnchangedPlanFile(run: Run): void {
  if (run.directory.isPlanFileOverwritten()) throw unusable(run, 'was overwritten during this run');
}

function requireSameInputs({ invocation, directory, onlyLooks }: Run, { inputs }: Review): void {
  const changed = onlyLooks ? [] : listChangedInputs(inputs, invocation.env);
  if (changed.length === 0) return;
  const mode = directory.readPlanArchive()?.mode ?? 'normal';
  const file = invocation.planFile ?? '';
  throw new Stop({
    code: 'plan-unusable',
    reason: `Terragrunt now gives a different value for ${changed.join(', ')} than the plan was made with.`,
    details: ["The plan may hold a dependency's mock_outputs, or what its outputs were before it was applied."],
    next: 'Run the pipeline again. Or make a new plan, and apply it once it is reviewed:',
    commands: [
      ['tf', 'plan', '--heal=reviewed', ...(mode === 'normal' ? [] : [`-${mode}`]), `-out=${file}`],
      ['tf', 'apply', '--heal=reviewed', file],
    ],
  });
}

async function readPlanFile(run: Run): Promise<PlanFile> {
  try {
    requireUnchangedPlanFile(run);
    const saved = await run.cache.openPlanFile();
    return { saved, review: readReview(run, saved.archive.review) };
  } catch (error) {
    if (error instanceof Stop) throw error;
    throw unusable(run, `cannot be read: ${codeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error)}`);
  }
}

/** The list permits nothing in any mode but `reviewed`, so only there does a damaged list matter. */
function readReview({ settings }: Run, entry: string | undefined): Review | undefined {
  try {
    return entry === undefined ? undefined : parseReview(entry);
  } catch (error) {
    if (settings.mode === 'reviewed') throw error;
    return undefined;
  }
}

const isForOther = ({ invocation }: Run, differing: 'workspace' | 'backend'): Stop =>
  new Stop({
    code: 'other-state',
    reason: `The plan ${invocation.planFile} is for a different ${differing} than this directory is set up for.`,
    next: `Run \`init\` for the plan's ${differing}, plan again, have that plan reviewed, and apply it.`,
  });

function needsReviewedMode(run: Run): Stop {
  const why = 'was made against a copy of state that has its repairs, so it can be applied only with TF_HEAL=reviewed';
  return unusable(run, why, 'Apply it with --heal=reviewed.');
}

const unusable = ({ invocation }: Run, why: string, next = PLAN_AGAIN): Stop =>
  new Stop({ code: 'plan-unusable', reason: `The plan ${invocation.planFile} ${why}.`, next });
