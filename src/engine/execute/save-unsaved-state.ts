// A veto is an error after which no playbook may go on as usual. The one that a playbook can answer is that terraform
// could not save its state, or release its lock. That repair comes before anything else is read or done.
import { type Action, kindOf } from '../../actions/index.js';
import type { Diagnostic } from '../../errors/diagnostic.js';
import type { Veto } from '../../errors/vetoes.js';
import type { Aftermath, Finding, Verdict } from '../../playbook-api/index.js';
import { messageOf } from '../../support/errors.js';
import { freezeAll } from '../../support/json.js';
import { Stop, type StopDetails } from '../../support/stop.js';
import { compareOrigins } from '../../terraform/origin.js';
import type { Result } from '../../terraform/result.js';
import { seekConsent } from '../consent/seek-consent.js';
import { actionsOf, investigate } from '../investigate/ask-playbooks.js';
import { recognise } from '../investigate/recognise.js';
import { quoteFlag } from '../../support/shell.js';
import { toListFlag } from '../ports/settings.js';
import { announce } from '../run/announce.js';
import { Failure } from '../run/failure.js';
import type { Run } from '../run/run.js';
import { waitOut } from './wait.js';
import type { Writer } from './writer/writer.js';

/**
 * Gives the failure without its veto, or undefined if no playbook answers one. If the repair fails, the veto stops the
 * heal.
 */
export async function saveUnsavedState(run: Run, writer: Writer, failure: Failure): Promise<Failure | undefined> {
  const { playbooks, directory, history, ui, repairQueue, cache } = run;
  const { result } = failure;
  const { veto, errors } = result;
  const able = playbooks.filter(({ answersVetoes }) => veto && answersVetoes?.includes(veto.code));
  const { findings, unexplained } = recognise(errors, able);
  const [finding] = findings;
  if (!veto || !finding) return undefined;

  const own = errors.filter((error) => !unexplained.includes(error));
  const rest = unexplained.filter((error) => !isEchoOf(own, error));
  const otherVeto = result.vetoAmong(rest);
  if (otherVeto || veto.isFinal) throw toStop(veto, otherVeto?.reason);
  const actions = await agreeOnRepair(run, veto, { ...finding, aftermath: describeAftermath(run, failure) });
  await writer.changeBackend().catch((error: unknown) => {
    const left = actions.filter((action) => repairQueue.tasks.some((task) => task.action === action));
    const why = error instanceof Stop && error.why.commands ? error.why : undefined;
    throw toStop(veto, messageOf(error), why ? { next: why.next, commands: why.commands } : byHand(left));
  });
  // A playbook may lift the veto without any action, and state was read while it still stood.
  cache.invalidate('state-write');
  const remaining = directory.findUnsavedState();
  if (remaining) throw new Stop(remaining);
  ui.tell({ type: 'step', text: 'State is saved and unlocked', details: [] });
  history.record([{ kind: 'state-saved', errors: rest }]);
  return new Failure(withErrors(result, rest), failure.apply);
}

/** Waits for the backend as long as the playbook asks, and then queues the playbook's repair. */
async function agreeOnRepair(run: Run, veto: Veto, finding: Finding): Promise<Action[]> {
  let verdict: Verdict | undefined;
  try {
    await run.cancellation.requireWanted();
    // The job may be killed while the backend hangs, so its log must say now where the state is.
    if (veto.details) run.ui.note(veto.reason, veto.details);
    [verdict] = await investigate(run, [finding]);
    while (verdict?.kind === 'repair') {
      await seekConsent(run, [verdict]);
      if (!verdict.actions.some(({ kind }) => kind === 'wait')) return verdict.actions;
      await waitOut(run);
      [verdict] = await investigate(run, [finding]);
    }
    announce(run, verdict ? [verdict] : []);
  } catch (error) {
    const isUnpermitted = error instanceof Stop && error.why.code === 'not-permitted';
    const permit = isUnpermitted
      ? ` To let tf make this repair in future, use ${quoteFlag(toListFlag('allow', [finding.playbook], run.settings))}.`
      : '';
    throw toStop(veto, messageOf(error) + permit, byHand(verdict ? actionsOf(verdict) : []));
  }
  const refusal = verdict?.kind === 'refusal' ? verdict : undefined;
  throw toStop(veto, verdict?.reason, refusal?.commands && { next: refusal.next, commands: refusal.commands });
}

function describeAftermath({ invocation, directory, approval }: Run, { result, apply }: Failure): Aftermath {
  // A plan file that was made against a copy names the real state only once it has been opened.
  const archive = approval.saved?.archive ?? directory.readPlanArchive();
  const isForAnother = invocation.planFile && (!archive || compareOrigins(archive.origin, directory.origin));
  return {
    errors: result.errors,
    times: result.times,
    isElsewhere: Boolean(isForAnother) || invocation.pick('state', 'state-out').length > 0,
    plannedFrom: archive?.state,
    plan: freezeAll(apply?.plan ?? result.transcript.printedPlan),
    progress: result.transcript.progress,
  };
}

type NextStep = Pick<StopDetails, 'next' | 'commands'>;

const toStop = (veto: Veto, why: string | undefined, nextStep?: NextStep): Stop =>
  new Stop({ ...veto, details: [...(why ? [why] : []), ...(veto.details ?? [])], ...nextStep });

function byHand(actions: readonly Action[]): NextStep | undefined {
  const commands = actions.flatMap((action) => kindOf(action).commands(action));
  return commands.length ? { next: 'Stop any queued run, and then make the repair by hand.', commands } : undefined;
}

/**
 * Terraform saves snapshots during an apply. Each one that fails is another error, which has only the backend's words.
 */
function isEchoOf(errors: readonly Diagnostic[], { address, file, text }: Diagnostic): boolean {
  const withoutIds = (words: string) => words.replace(/[\da-f]*\d[\da-f]*|\b[a-f]{4}\b|\s/gi, '');
  return address === null && file === null && errors.some((error) => withoutIds(error.text).endsWith(withoutIds(text)));
}

const withErrors = (result: Result, errors: Diagnostic[]): Result => ({
  ...{ exitCode: result.exitCode, transcript: result.transcript, times: result.times },
  ...{ errors, hasSucceeded: false, veto: undefined, isLockFailure: false },
  vetoAmong: (some) => result.vetoAmong(some),
  showErrors: () => result.showErrors(),
});
