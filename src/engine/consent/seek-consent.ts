import { canBeUndone, kindOf, riskOf } from '../../actions/index.js';
import { valueOf } from '../../azure/lookup.js';
import type { Action, Repair, Verdict } from '../../playbook-api/index.js';
import { Stop } from '../../support/stop.js';
import { unique } from '../../support/values.js';
import { finishesChange } from '../investigate/unfinished.js';
import type { RepairProposal } from '../ports/ui-events.js';
import { announce, describeVerdict } from '../run/announce.js';
import { blockOrStop, canBlock } from '../run/blocking.js';
import type { Run } from '../run/run.js';
import { isReviewed } from './listed-repairs.js';
import { type Decision, decide, isInBackend } from './policy.js';
import { forbidden, notPermitted, refused, unknownErrors } from './stops.js';

export interface ConsentRequest {
  repairs: Repair[];
  /** One answer to this covers the repairs, and the plan that was just shown. */
  question?: string;
}

interface Options {
  /** Shown after the verdicts, if it has details. */
  note?: { text: string; details: string[] };
  /** The caller's own checks of the repairs. It gives what to seek consent for, if anything, or it stops. */
  screen?: (repairs: Repair[]) => Promise<ConsentRequest | undefined> | ConsentRequest;
}

/**
 * The one way from verdicts to the repair queue. It shows the verdicts, and queues each repair that the mode, a flag, a
 * review or a yes permits. Any other repair, and any refusal, blocks its address or stops the heal.
 */
export async function seekConsent(run: Run, verdicts: readonly Verdict[], options: Options = {}): Promise<void> {
  const { note, screen = (repairs): ConsentRequest => ({ repairs }) } = options;
  announce(run, verdicts);
  if (note?.details.length) run.ui.note(note.text, note.details);
  const request = await screen(await takeRepairs(run, verdicts));
  if (!request) return;
  run.repairQueue.agree(await listPermitted(run, request));
  run.ui.tell({ type: 'decided' });
}

/**
 * Beside an error that no playbook knows, tf may wait. It changes something only once that error's address is blocked.
 */
export async function requireExplained(run: Run, repairs: readonly Repair[]): Promise<void> {
  const unmatched = run.history.unmatchedErrors.filter(({ address }) => !run.history.isBlocked(address));
  if (unmatched.length === 0 || repairs.every(({ actions }) => riskOf(actions) === 'none')) return;
  const stop = unknownErrors('tf has no repair for these errors.', unmatched);
  const reason = 'tf changes state or Azure only when it can explain every error, and it does not know these.';
  await blockOrStop(run, (await canBlock(run, stop)) ? stop : { ...stop, reason });
}

/**
 * The repairs among the verdicts. A refusal gives one too, if a review lists it or the person picks one of its
 * choices.
 */
async function takeRepairs(run: Run, given: readonly Verdict[]): Promise<Repair[]> {
  const { ui, settings, history } = run;
  const toReviewed = ({ kind, reviewable }: Verdict) =>
    kind === 'refusal' && reviewable && isReviewed(run, reviewable) ? reviewable : undefined;
  const reviewed = given.flatMap((verdict) => toReviewed(verdict) ?? []);
  announce(run, reviewed);
  const verdicts = given.map((verdict) => toReviewed(verdict) ?? verdict);
  const repairs = verdicts.filter((verdict) => verdict.kind === 'repair');
  const refusals = verdicts.filter((verdict) => verdict.kind === 'refusal');
  const mayChoose = ui.canBeAsked && ['ask', 'auto'].includes(settings.mode);
  const final = refusals.filter(({ choices }) => !mayChoose || !choices?.length);
  if (final.length) await blockOrStop(run, refused(final));
  for (const refusal of refusals.filter(({ finding }) => !history.isBlocked(finding.address))) {
    const labels = refusal.choices?.map(({ label }) => label) ?? [];
    const chosen = refusal.choices?.[await ui.choose('Which one is it?', labels)];
    if (chosen) repairs.push(chosen.repair);
    else await blockOrStop(run, refused([refusal]));
  }
  return withoutBlocked(run, repairs);
}

async function listPermitted(run: Run, { repairs: proposed, question }: ConsentRequest): Promise<Repair[]> {
  const { settings, ui, history } = run;
  if (settings.mode === 'dry-run' && proposed.length) {
    const next = `Run again ${settings.origins.mode === '--heal' ? 'without --heal=dry-run' : 'with --heal=ask'}.`;
    throw new Stop({ code: 'dry-run', reason: 'This is a dry run, so tf did none of it.', next });
  }
  history.record(proposed.filter((repair) => !isInBackend(repair)).map((repair) => ({ kind: 'proposed', repair })));
  await requireExplained(run, proposed);
  const repairs = withoutBlocked(run, proposed);
  const decisions = await Promise.all(repairs.map((repair) => applyPolicy(run, repair)));
  const having = (ruling: Decision['ruling']) =>
    repairs.filter(({ finding }, index) => decisions[index]?.ruling === ruling && !history.isBlocked(finding.address));
  const reasonFor = (ruling: Decision['ruling']) =>
    unique(decisions.flatMap((one) => (one.ruling === ruling && 'reason' in one ? one.reason : []))).join(' ');
  if (having('forbidden').length) await blockOrStop(run, forbidden(run, having('forbidden'), reasonFor('forbidden')));
  if (having('unpermitted').length)
    await blockOrStop(run, notPermitted(run, having('unpermitted'), reasonFor('unpermitted')));

  const asked = having('ask');
  const agreed = asked.length ? await askAboutRepairs(run, asked, question) : [];
  const isDeclined = asked.length ? agreed.length === 0 : question && !(await ui.confirm(question));
  if (!isDeclined) return [...having('go'), ...agreed];
  const reason = question ? 'You declined the plan.' : 'You declined the repair.';
  const next = 'Run the command again when you are ready, or once you have made the repair by hand.';
  throw new Stop({ code: 'declined', reason, next });
}

const withoutBlocked = ({ history }: Run, repairs: readonly Repair[]): Repair[] =>
  repairs.filter(({ finding }) => !history.isBlocked(finding.address));

async function applyPolicy(run: Run, repair: Repair): Promise<Decision> {
  const { settings, invocation, azure, ui, cache, history } = run;
  const { address, diagnostic } = repair.finding;
  const failedEarlier = history.all('failed-earlier').some((event) => event.address === address);
  return decide(repair, {
    settings,
    command: invocation.command,
    hasPlanFile: Boolean(invocation.planFile),
    canAsk: ui.canBeAsked,
    canPlan: repair.actions.every(({ kind }) => kind === 'wait') || (await cache.canPlan()),
    isListing: run.listsRepairs,
    isReviewed: isReviewed(run, repair),
    isNamed: failedEarlier && !diagnostic && finishesChange(run, repair),
    locksState: invocation.isOn('lock') ?? true,
    isIdentityCertain: riskOf(repair.actions) !== 'azure' || (await azure.find(address)).isCertain,
  });
}

async function askAboutRepairs(run: Run, repairs: Repair[], question: string | undefined): Promise<Repair[]> {
  const findActor = async ({ finding: { address } }: Repair) => ({
    description: valueOf(await (await run.cache.azure(address)).identity())?.description ?? 'nobody',
    isCertain: (await run.azure.find(address)).isCertain,
  });
  const actors = await Promise.all(repairs.filter(({ actions }) => riskOf(actions) === 'azure').map(findActor));
  const proposals = repairs.map((repair) => toProposal(run, repair));
  const chosen = new Set(await run.ui.approveRepairs(proposals, actors, question));
  return repairs.filter((_, index) => chosen.has(index));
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
  return inState?.staysOnStop ? 'The change to state stays, until you run tf heal undo.' : 'tf puts it back at once.';
}
