import { AzureReader } from '../../azure/reader.js';
import type { Connection } from '../../azure/connection.js';
import { untilAborted } from '../../azure/question.js';
import type { Diagnostic } from '../../errors/diagnostic.js';
import type { DiagnosisRecord } from '../../journal/record.js';
import type { Diagnosed, Evidence } from '../../playbook-api/index.js';
import { SECOND } from '../../support/duration.js';
import { remember, unique } from '../../support/values.js';
import { type EvidenceSources, gatherEvidence } from './evidence.js';
import { isFinished } from '../run/history.js';
import { describeDiagnosed, isAdvice, matchDiagnoses } from './match-diagnoses.js';
import type { Uses } from '../parts.js';
import { isListed } from '../ports/settings.js';

/** For all of a run's diagnoses together. With the report and the exit, that stays within five seconds. */
export const PATIENCE = 4.5 * SECOND;

/** Explains the errors that were not healed. It only reads, and nothing that goes wrong here reaches the run. */
export class Diagnoser {
  constructor(private readonly uses: EvidenceSources & Uses<'diagnoses' | 'cancellation' | 'person'>) {}

  /** By their text alone. */
  match(): Diagnosed[] {
    const unmatched = this.uses.ledger.all('unmatched').flatMap((event) => event.errors);
    return this.matchErrors(this.#listStandingErrors(), unmatched);
  }

  /** The same for errors that are no attempt's. No playbook knows the `unmatched`. */
  matchErrors(errors: readonly Diagnostic[], unmatched: readonly Diagnostic[]): Diagnosed[] {
    const { diagnoses, settings, person } = this.uses;
    const { diagnosed, faults } = matchDiagnoses(errors, diagnoses, unmatched);
    for (const fault of faults) person.note(fault);
    return diagnosed.filter(({ id, address }) => !isListed(settings.deny, id, address));
  }

  /** With what Azure adds in time. */
  async investigate(diagnosed: readonly Diagnosed[]): Promise<Diagnosed[]> {
    const { diagnoses, cancellation, views } = this.uses;
    if (diagnosed.length === 0 || cancellation.cause) return [...diagnosed];
    // A plan that was left behind when the time ran out would hold the state lock.
    views.stopPlanning();
    const clock = new AbortController();
    const timer = setTimeout(() => clock.abort(), PATIENCE);
    const signal = AbortSignal.any([clock.signal, cancellation.signal]);
    const timeUp = untilAborted(new Promise<never>(() => undefined), signal).catch(() => undefined);
    const azure = this.#openAzure(signal);
    const evidences = new Map<string, Evidence>();
    const ask = async (found: Diagnosed) => {
      const diagnosis = diagnoses.find(({ id }) => id === found.id);
      const gather = () => ({ ...gatherEvidence(this.uses, { id: found.id }, undefined), azure });
      return diagnosis?.investigate?.(found, remember(evidences, found.id, gather));
    };
    const improve = async (found: Diagnosed) => {
      const advice = await Promise.race([ask(found).catch(() => undefined), timeUp]);
      return isAdvice(advice) ? { ...found, cause: advice.cause, next: advice.next, commands: advice.commands } : found;
    };
    const improved = await Promise.all(diagnosed.map(improve));
    clearTimeout(timer);
    clock.abort();
    return improved;
  }

  /** Each word of a command is masked before it is quoted, which would hide a secret from the mask. */
  describe(diagnosed: readonly Diagnosed[]): DiagnosisRecord[] {
    const { person, directory } = this.uses;
    return diagnosed.map((found) => describeDiagnosed(found, (command) => directory.print(person.mask(command))));
  }

  /** The errors of the latest attempt and those that blocked an address, but for those whose change has since been made. */
  #listStandingErrors(): Diagnostic[] {
    const { ledger } = this.uses;
    const attempts = ledger.all('attempt-ended').map((ended) => ended.errors);
    const latestAt = (at: string) =>
      attempts.map((all) => all.filter(({ address }) => address === at)).findLast((own) => own.length) ?? [];
    const errors = unique([
      ...ledger.where(({ isBlocked }) => isBlocked).flatMap(latestAt),
      ...(attempts.at(-1) ?? []),
    ]);
    const mended = new Set(
      ledger.all('failed').flatMap(({ address, error }) => (isFinished(ledger.of(address)) ? error : [])),
    );
    return errors.filter((error) => !mended.has(error));
  }

  /** Whatever is still being asked ends with the signal, so that tf can exit. */
  #openAzure(signal: AbortSignal): Evidence['azure'] {
    const readers = new Map<Connection, AzureReader>();
    return async (address) => {
      const { connection } = await this.uses.azure.find(address);
      return remember(readers, connection, () => new AzureReader(connection.within({ signal, patience: PATIENCE })));
    };
  }
}
