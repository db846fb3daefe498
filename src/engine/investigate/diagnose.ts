// Explains the errors that were not healed. It only reads, and nothing that goes wrong here changes how the run ends.
import { AnswerTime } from '../../azure/answer-time.js';
import { untilAborted } from '../../azure/question.js';
import type { Diagnostic } from '../../errors/diagnostic.js';
import type { DiagnosisRecord } from '../../journal/record.js';
import type { Diagnosed, Evidence } from '../../playbook-api/index.js';
import { SECOND } from '../../support/duration.js';
import { remember, unique } from '../../support/values.js';
import { isListed } from '../ports/settings.js';
import { isFinished } from '../run/resource-history.js';
import type { Run } from '../run/run.js';
import { gatherEvidence } from './evidence.js';
import { describeDiagnosed, isAdvice, matchDiagnoses } from './match-diagnoses.js';

/** How long all of a run's diagnoses together wait for Azure's answers. */
export const ANSWER_TIME = 5 * SECOND;
/** How long they may take in all. Signing in and loading the SDK can be slow on a busy agent. */
export const TOTAL_TIME = 30 * SECOND;

/** Diagnoses, by their text alone, the errors that still stand at the end of the run. */
export function diagnoseStandingErrors(run: Run): Diagnosed[] {
  const unmatched = run.history.all('unmatched').flatMap(({ errors }) => errors);
  return diagnoseErrors(run, listStandingErrors(run), unmatched);
}

/** Diagnoses errors by their text alone. `unmatched` are those that no playbook knows. */
export function diagnoseErrors(run: Run, errors: readonly Diagnostic[], unmatched: readonly Diagnostic[]): Diagnosed[] {
  const { diagnosed, faults } = matchDiagnoses(errors, run.diagnoses, unmatched, run.directory.readSetup());
  for (const fault of faults) run.ui.note(fault);
  return diagnosed.filter(({ id, address }) => !isListed(run.settings.deny, id, address));
}

/** Improves each diagnosis with what Azure adds. */
export async function improveDiagnoses(run: Run, diagnosed: readonly Diagnosed[]): Promise<Diagnosed[]> {
  const { diagnoses, cancellation, cache, clock } = run;
  if (diagnosed.length === 0 || cancellation.cause) return [...diagnosed];
  // A plan that was still running when the time ran out would keep the state lock.
  cache.stopPlanning();
  const [ended, answerTime] = [new AbortController(), new AnswerTime(ANSWER_TIME)];
  void clock.sleep(TOTAL_TIME, ended.signal).then(() => ended.abort());
  // The signal also ends every open request, so that tf can exit.
  const signal = AbortSignal.any([ended.signal, answerTime.signal, cancellation.signal]);
  const azure = run.azure.openReaders({ signal, patience: TOTAL_TIME, answerTime });
  const evidences = new Map<string, Evidence>();
  const ask = async (found: Diagnosed) => {
    const gather = () => ({ ...gatherEvidence(run, { id: found.id }, undefined), azure });
    return diagnoses.find(({ id }) => id === found.id)?.investigate?.(found, remember(evidences, found.id, gather));
  };
  const improve = async (found: Diagnosed): Promise<Diagnosed> => {
    const advice = await untilAborted(ask(found), signal).catch(() => undefined);
    if (isAdvice(advice)) return { ...found, cause: advice.cause, next: advice.next, commands: advice.commands };
    if (!signal.aborted || cancellation.cause) return found;
    const why = answerTime.signal.aborted ? 'Azure did not answer in time' : 'tf ran out of time to look further';
    return { ...found, cause: `${found.cause} ${why}, so this is based only on the text of the error.` };
  };
  return Promise.all(diagnosed.map(improve)).finally(() => ended.abort());
}

/** Each word of a command is masked before it is quoted, since quoting can hide a secret from the mask. */
export const describeDiagnoses = ({ ui, directory }: Run, diagnosed: readonly Diagnosed[]): DiagnosisRecord[] =>
  diagnosed.map((found) => describeDiagnosed(found, (command) => directory.print(ui.mask(command))));

/** The errors of the latest attempt, and those that blocked an address, unless their change has been made since. */
function listStandingErrors({ history }: Run): Diagnostic[] {
  const attempts = history.all('attempt-ended', 'state-saved').map(({ errors }) => errors);
  const latestAt = (at: string) =>
    attempts.map((all) => all.filter(({ address }) => address === at)).findLast((own) => own.length) ?? [];
  const errors = unique([...history.where(({ isBlocked }) => isBlocked).flatMap(latestAt), ...(attempts.at(-1) ?? [])]);
  const healed = new Set(
    history.failures.flatMap(({ address, error }) => (isFinished(history.of(address)) ? error : [])),
  );
  return errors.filter((error) => !healed.has(error));
}
