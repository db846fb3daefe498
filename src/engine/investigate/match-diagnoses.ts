import { z } from 'zod';
import type { Diagnostic } from '../../errors/diagnostic.js';
import type { DiagnosisRecord } from '../../journal/record.js';
import type { Advice, Command, Diagnosed, Diagnosis } from '../../playbook-api/index.js';
import { messageOf } from '../../support/errors.js';
import { type Setup, UNKNOWN_SETUP } from '../../terraform/setup.js';

const advice = z.object({ cause: z.string(), next: z.string(), commands: z.array(z.array(z.string())).optional() });

export interface Matched {
  diagnosed: Diagnosed[];
  /** The errors that were diagnosed, including those that repeat another. */
  known: ReadonlySet<Diagnostic | undefined>;
  /** Diagnoses that threw. The others still had their turn. */
  faults: string[];
}

/** Gives each error to the first diagnosis that knows its text. `unexplained` are the errors that no playbook knows. */
export function matchDiagnoses(
  errors: readonly Diagnostic[],
  diagnoses: readonly Diagnosis[],
  unexplained: readonly Diagnostic[] = errors,
  setup: Setup = UNKNOWN_SETUP,
): Matched {
  const diagnosed = new Map<string, Diagnosed>();
  const known = new Set<Diagnostic>();
  const faults = new Set<string>();
  const unnamed = new Set(unexplained);
  const match = (diagnosis: Diagnosis, diagnostic: Diagnostic): Diagnosed | undefined => {
    const { id, title, isLastResort } = diagnosis;
    if (isLastResort && !unnamed.has(diagnostic)) return undefined;
    try {
      const found = diagnosis.recognise(diagnostic, setup);
      if (!found) return undefined;
      if (!isAdvice(found)) throw new Error('it gave no `cause` and `next`, or `commands` that are not lists of words');
      return { ...found, id, title, address: diagnostic.address ?? diagnostic.deleting ?? null, diagnostic };
    } catch (error) {
      faults.add(`The diagnosis ${id} failed, and was skipped: ${messageOf(error)}`);
      return undefined;
    }
  };
  for (const error of errors.filter(({ kind }) => kind === 'error')) {
    let found: Diagnosed | undefined;
    for (const diagnosis of diagnoses) if ((found = match(diagnosis, error))) break;
    if (!found) continue;
    known.add(error);
    diagnosed.set(`${found.id} ${found.address} ${error.file} ${error.line} ${found.cause}`, found);
  }
  return { diagnosed: [...diagnosed.values()], known, faults: [...faults] };
}

/** A team's diagnosis is not type-checked. */
export const isAdvice = (value: unknown): value is Advice => advice.safeParse(value).success;

export function describeDiagnosed(found: Diagnosed, print: (command: Command) => string): DiagnosisRecord {
  const { id, title, address, cause, next, commands = [], diagnostic } = found;
  return {
    id,
    title,
    address,
    file: diagnostic.file,
    line: diagnostic.line,
    cause,
    next,
    commands: commands.map(print),
  };
}
