import { type Action, canBeUndone, kindOf, listCommands } from '../../actions/index.js';
import type { FindingRecord } from '../../journal/record.js';
import type { Repair, Verdict } from '../../playbook-api/index.js';
import type { Command } from '../../support/shell.js';
import { unique } from '../../support/values.js';
import type { RepairProposal } from '../ports/ui-events.js';
import type { Uses } from '../parts.js';
import { tuneWait } from '../ports/settings.js';

/** Puts verdicts into words, as people and reports get them. */
export class Announcer {
  /** The verdict behind each finding in the record. */
  readonly verdicts = new Map<FindingRecord, Verdict>();

  constructor(private readonly uses: Uses<'settings' | 'playbooks' | 'directory' | 'secrets' | 'journal' | 'person'>) {}

  /** Writes the verdicts into the record and shows them. */
  announce(verdicts: readonly Verdict[]): void {
    const findings = verdicts.map((verdict) => this.describe(verdict));
    findings.forEach((finding, index) => this.verdicts.set(finding, verdicts[index] as Verdict));
    this.uses.journal.record.findings.push(...findings);
    if (findings.length) this.uses.person.tell({ type: 'findings', findings });
  }

  describe(verdict: Verdict): FindingRecord {
    const { playbooks, settings, secrets, directory } = this.uses;
    const { finding, evidence } = verdict;
    const playbook = playbooks.find(({ id }) => id === finding.playbook);
    const actions = (verdict.kind === 'repair' ? verdict.actions : []).map((action) =>
      action.kind === 'wait' ? tuneWait(action, settings.tuning[finding.playbook]) : action,
    );
    secrets.release(actions.flatMap((action) => kindOf(action).target?.(action) ?? []));
    if (finding.address) secrets.spare(finding.address);
    return {
      playbook: finding.playbook,
      title: playbook?.title ?? finding.playbook,
      address: finding.address,
      file: finding.diagnostic?.file ?? null,
      line: finding.diagnostic?.line ?? null,
      cause: finding.cause,
      evidence,
      verdict: verdict.kind,
      steps: actions.map((action) => kindOf(action).describe(action)),
      commands: commandsOf(verdict).map((command) => directory.print(command)),
      undo: actions.flatMap((action) => this.printUndo(action)),
      reason: verdict.kind === 'repair' ? verdict.warning : verdict.reason,
      next: verdict.kind === 'refusal' ? verdict.next : undefined,
      lastingFix: playbook?.lastingFix ?? '',
    };
  }

  propose(repair: Repair): RepairProposal {
    const { actions, brief, allowedOnlyAs } = repair;
    const fates = actions.flatMap((action) => describeFate(action) ?? []);
    const aftermath = actions.flatMap((action) => kindOf(action).describeAftermath?.(action, undefined) ?? []);
    const onFailure = unique(fates.length ? fates : aftermath);
    return { ...this.describe(repair), brief, onFailure, isPersonsCall: allowedOnlyAs !== undefined };
  }

  printUndo(action: Action): string[] {
    return (kindOf(action).undoCommands?.(action) ?? []).map((command) => this.uses.directory.print(command));
  }
}

function describeFate(action: Action): string | undefined {
  const { inAzure, inState, inBackend } = kindOf(action);
  if (!inAzure && !inState && !inBackend) return undefined;
  if (!canBeUndone(action)) return 'The change stays: tf cannot undo it.';
  return inState?.staysOnStop ? 'The change to state stays, until you run tf heal undo.' : 'tf puts it back at once.';
}

function commandsOf(verdict: Verdict): Command[] {
  if (verdict.kind === 'repair') return listCommands(verdict.actions);
  if (verdict.kind === 'warning') return [];
  return verdict.commands ?? verdict.choices?.flatMap(({ repair }) => commandsOf(repair)) ?? [];
}
