// After an interrupt, a crash or unsaved state, tf neither plans nor asks Azure. So only the progress lines tell what
// the next apply might skip or repeat.
import { subjectOf } from '../../errors/diagnostic.js';
import { findVeto } from '../../errors/vetoes.js';
import { isMadeOnlyOnce } from '../../providers/adapters.js';
import { isDisposable, mayAnswerResend, mayHaveLanded } from '../../providers/retry-safety.js';
import { parseAddress } from '../../support/address.js';
import { quoteFlag } from '../../support/shell.js';
import { effectiveChanges, findChange } from '../../terraform/plan.js';
import { hasAllProgress, type ResourceOperation } from '../../terraform/transcript.js';
import { listChanged } from '../approval/rules/failed-update.js';
import { nameAttributes, toFinishFlag } from '../investigate/unfinished.js';
import type { CutShort } from '../run/events.js';
import type { Run } from '../run/run.js';

const UNKNOWN =
  'The output does not show which changes were under way. Compare the planned changes with Azure before any new apply.';

/** Advice on the changes that the last attempt left open, if it was cut short. It leaves out what `said` names. */
export function describeCutShort(run: Run, said: string): string[] {
  const last = run.history.all('attempt-ended', 'cut-short').at(-1);
  if (last?.kind !== 'cut-short' || !run.invocation.applies) return [];
  if (!hasAllProgress(last.transcript, run.invocation)) return [UNKNOWN];
  if (last.transcript.progress.length === 0) return [];
  // Terraform prints no plan when it applies a plan file, and tf reads that file only once it heals.
  const attempt = { ...last, plan: last.plan ?? run.approval.plan };
  return [
    ...adviseOnCreates(run, attempt),
    ...adviseOnUpdates(run, attempt, said),
    ...adviseOnTriggers(run, attempt, said),
  ];
}

/** The resources' histories lack what such an attempt did. */
export const wasCreatedWhenCutShort = ({ history }: Run, address: string): boolean =>
  history
    .all('cut-short')
    .flatMap(({ transcript }) => transcript.progress)
    .some((step) => step.address === address && step.operation === 'create' && step.stage === 'finished');

function adviseOnCreates(run: Run, attempt: CutShort): string[] {
  const { plan, errors } = attempt;
  const mayBeMadeTwice = (address: string) => {
    const [planned, error] = [plan && findChange(plan, address), errors.find((one) => subjectOf(one) === address)];
    const wasRefused = error && !findVeto([error]) && !mayHaveLanded(error) && !mayAnswerResend(error);
    return !wasRefused && !isDisposable(parseAddress(address).type) && !(planned && isMadeOnlyOnce(planned));
  };
  const addresses = listOpen(run, attempt, 'create').filter(mayBeMadeTwice).join(', ');
  const advice = `Before any new apply, check whether Azure has created ${addresses}. If this run created an object that state lacks, import or delete that object, or the apply could create a duplicate.`;
  return addresses ? [advice] : [];
}

function adviseOnUpdates(run: Run, attempt: CutShort, said: string): string[] {
  const updates = listOpen(run, attempt, 'update').map((address) => {
    const planned = attempt.plan && findChange(attempt.plan, address);
    const attributes = planned ? listChanged(planned) : [];
    return { address, names: attributes.length ? nameAttributes(address, attributes) : [] };
  });
  const names = updates.flatMap((update) => update.names).filter((name) => !said.includes(name));
  const unknown = updates.flatMap((update) => (update.names.length ? [] : update.address)).join(', ');
  const onNames = `State may show an unfinished update as done, so a new apply would skip the update. To send it again, add ${toFinishFlag(run, names)} to that apply.`;
  const onUnknown = `State may show the unfinished update of ${unknown} as done. Give the next apply ${toFinishFlag(run, ['ADDRESS.ATTRIBUTE'])} for each attribute that the update was to change.`;
  return [...(names.length ? [onNames] : []), ...(unknown ? [onUnknown] : [])];
}

/** A new plan forgets a replacement whose trigger is done. */
function adviseOnTriggers(run: Run, { plan }: CutShort, said: string): string[] {
  const onUnknown =
    'If replace_triggered_by called for a replacement that is not done, give the new plan -replace for that resource.';
  if (!plan) return run.directory.hasReplaceTriggers() ? [onUnknown] : [];
  const flags = effectiveChanges(plan)
    .filter(
      ({ address, action_reason: reason }) => reason === 'replace_by_triggers' && !wasCreatedWhenCutShort(run, address),
    )
    .map(({ address }) => quoteFlag(`-replace=${address}`))
    .filter((flag) => !said.includes(flag));
  return flags.length ? [`Give the new plan ${flags.join(' ')}, or it may leave out that replacement.`] : [];
}

/** Where this operation began and did not finish. A failure that tf has examined has advice of its own. */
function listOpen({ history }: Run, { transcript, errors }: CutShort, operation: ResourceOperation): string[] {
  const latest = new Map(transcript.progress.map((step) => [step.address, step]));
  const isExamined = (address: string) => errors.some((error) => error === history.of(address).failure?.error);
  return [...latest.values()]
    .filter((step) => step.operation === operation && step.stage !== 'finished' && !isExamined(step.address))
    .map(({ address }) => address);
}
