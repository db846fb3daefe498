// Puts repairs to the person at the terminal.
import { canBeUndone, isOptional, kindOf, riskOf } from '../../actions/index.js';
import { valueOf } from '../../azure/lookup.js';
import type { Action, Repair } from '../../playbook-api/index.js';
import { compareAddresses } from '../../support/address.js';
import { plural, unique } from '../../support/values.js';
import { effectiveChanges, isDestructive, type ResourceChange } from '../../terraform/plan.js';
import { needsYes, type SavedPlan } from '../../terraform/saved-plan.js';
import { planWithImports } from '../investigate/find-orphans.js';
import type { RepairProposal } from '../ports/ui-events.js';
import { describeVerdict } from '../run/announce.js';
import { canBlock } from '../run/blocking.js';
import type { Run } from '../run/run.js';

interface Question {
  /** One answer to this covers all the repairs, and the plan that the caller has just shown. */
  wording?: string;
  /** The repairs that go ahead anyway. Give them if this is the last question, which may then cover the plan too. */
  permitted?: readonly Repair[];
}

/** Gives the repairs that the person agrees to. */
export async function askAboutRepairs(run: Run, asked: Repair[], { wording, permitted }: Question): Promise<Repair[]> {
  const repairs = asked.toSorted((a, b) => compareAddresses(a.finding.address ?? '', b.finding.address ?? ''));
  const findActor = async ({ finding: { address } }: Repair) => ({
    description: valueOf(await (await run.cache.azure(address)).identity())?.description ?? 'nobody',
    isCertain: (await run.azure.find(address)).isCertain,
  });
  const actors = await Promise.all(repairs.filter(({ actions }) => riskOf(actions) === 'azure').map(findActor));
  const preview = permitted && !wording ? await planAhead(run, [...permitted, ...repairs]) : undefined;
  if (preview) run.planning.printPlan(preview);
  noteBlocked(run);
  const these = repairs.length > 1 ? `these ${plural(repairs.length, 'repair')}` : 'this repair';
  const question = wording ?? `Make ${these}${preview ? ', and apply the plan above' : ''}?`;
  const proposals = repairs.map((repair) => toProposal(run, repair));
  const canChoose = repairs.length > 1 && !wording && (await canLeaveOutOne(run, repairs));
  const chosen = new Set(await run.ui.approveRepairs(proposals, { actors, question, canChoose }));
  if (preview && chosen.size === repairs.length) run.approval.shown = preview;
  return asked.filter((repair) => chosen.has(repairs.indexOf(repair)));
}

/** An error in the plan itself fails every plan, so its repair is of use only together with all the others. */
async function canLeaveOutOne(run: Run, repairs: readonly Repair[]): Promise<boolean> {
  const addresses = repairs.flatMap(({ finding }) => finding.address ?? []);
  return repairs.some(isOptional) || canBlock(run, { addresses });
}

/**
 * After a look for orphans, the plan that the person would be asked about next. There is one only if the repairs
 * change nothing that it could not show.
 */
async function planAhead(run: Run, repairs: readonly Repair[]): Promise<SavedPlan | undefined> {
  const { approval, history, settings, repairQueue } = run;
  if (approval.kind !== 'interactive' || approval.saved || settings.preflight || !history.hasLookedForOrphans)
    return undefined;
  const actions = [...repairQueue.tasks.map(({ action }) => action), ...repairs.flatMap((repair) => repair.actions)];
  const isShown = (action: Action) => kindOf(action).inPlan?.importBlock ?? kindOf(action).inBackend;
  if (!actions.every((action) => action.kind === 'wait' || isShown(action))) return undefined;

  const saved = await planWithImports(run, repairs);
  // tf never makes an import that replaces its object, so that plan is not the one that follows.
  const replaces = (change: ResourceChange) => change.change.importing && isDestructive(change);
  return saved && needsYes(saved) && !effectiveChanges(saved.plan).some(replaces) ? saved : undefined;
}

/** A yes does not cover these, though a plan above may show them. */
function noteBlocked({ history, ui }: Run): void {
  const details = history
    .all('blocked')
    .map(({ address, behind }) => (behind ? `${address}, which depends on ${behind}` : address));
  if (details.length) ui.note('Whatever you answer, tf skips these, and everything that depends on them:', details);
}

function toProposal(run: Run, repair: Repair): RepairProposal {
  const { actions, brief, allowedOnlyAs } = repair;
  const fates = actions.flatMap((action) => describeFateOnFailure(action) ?? []);
  const aftermath = actions.flatMap((action) => kindOf(action).describeAftermath?.(action, undefined) ?? []);
  const onFailure = unique(fates.length ? fates : aftermath);
  return { ...describeVerdict(run, repair), brief, onFailure, isPersonsCall: allowedOnlyAs !== undefined };
}

function describeFateOnFailure(action: Action): string | undefined {
  const { inAzure, inState, inBackend } = kindOf(action);
  if (!inAzure && !inState && !inBackend) return undefined;
  if (!canBeUndone(action)) return 'The change stays: tf cannot undo it.';
  return inState?.staysOnStop
    ? 'The change to state stays, until you run tf heal undo.'
    : 'tf undoes the change at once.';
}
