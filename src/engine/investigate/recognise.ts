import type { Diagnostic } from '../../errors/diagnostic.js';
import type { Finding, LiveRun, Playbook } from '../../playbook-api/index.js';
import { messageOf } from '../../support/errors.js';
import type { Transcript } from '../../terraform/transcript.js';
import type { History } from '../run/history.js';

export interface Recognised {
  findings: Finding[];
  unexplained: Diagnostic[];
  /** Playbooks that threw. The others still had their turn. */
  faults: string[];
}

/** Gives each diagnostic to the first playbook that knows it. The list is ordered, most specific first. */
export function recognise(
  diagnostics: readonly Diagnostic[],
  playbooks: readonly Playbook[],
  run?: LiveRun,
): Recognised {
  const findings = new Map<string, Finding>();
  const unexplained: Diagnostic[] = [];
  const faults = new Set<string>();
  const match = (playbook: Playbook, diagnostic: Diagnostic): Finding | undefined => {
    try {
      const found = playbook.recognise?.(diagnostic, run);
      return found && { ...found, playbook: playbook.id, address: found.address ?? diagnostic.address, diagnostic };
    } catch (error) {
      faults.add(`The playbook ${playbook.id} failed, and was skipped: ${messageOf(error)}`);
      return undefined;
    }
  };
  for (const diagnostic of diagnostics) {
    let finding: Finding | undefined;
    // A veto stands whoever printed it, and what answers one finds its own proof.
    const offered = playbooks.filter(({ answersVetoes }) => !diagnostic.mayBeQuoted || answersVetoes);
    for (const playbook of offered) if ((finding = match(playbook, diagnostic))) break;
    if (finding)
      findings.set(`${finding.playbook} ${finding.address ?? diagnostic.deleting} ${finding.cause}`, finding);
    else if (diagnostic.kind === 'error') unexplained.push(diagnostic);
  }
  return { findings: [...findings.values()], unexplained, faults: [...faults] };
}

/** The history gets the latest attempt only once an error is recognised, so its deletes are read from the transcript. */
export function describeRun(history: History, { progress }: Transcript): LiveRun {
  const deletes = [...history.all('destroyed'), ...progress.filter(({ operation }) => operation === 'delete')];
  return { deletingIds: deletes.flatMap(({ id }) => id ?? []) };
}
