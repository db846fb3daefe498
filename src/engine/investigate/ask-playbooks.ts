import { isJournalled, kindOf } from '../../actions/index.js';
import { SKIPS_PROVISIONER } from '../../actions/shared.js';
import type { RunRecord } from '../../journal/record.js';
import {
  type Action,
  type Evidence,
  type Finding,
  type Foresight,
  type Playbook,
  refuse,
  type Suspect,
  type Verdict,
} from '../../playbook-api/index.js';
import { messageOf } from '../../support/errors.js';
import { Stop } from '../../support/stop.js';
import { groupBy, unique } from '../../support/values.js';
import type { Plan } from '../../terraform/plan.js';
import { type EvidenceSources, gatherEvidence } from './evidence.js';
import { lend } from '../lend.js';
import type { Uses } from '../parts.js';
import { isListed } from '../ports/settings.js';

export interface Survey {
  verdicts: Verdict[];
  unchecked: RunRecord['unchecked'];
}

type Look = (playbook: Playbook, evidence: Evidence) => Promise<Foresight[]> | Foresight[] | undefined;

/** Calls the playbooks' hooks. It only reads, and a playbook that throws has refused. */
export class Inquiry {
  constructor(private readonly uses: EvidenceSources & Uses<'playbooks' | 'cancellation'>) {}

  /** One verdict for each finding. With `plan`, the findings were foreseen in it. */
  async investigate(findings: readonly Finding[], plan?: Plan): Promise<Verdict[]> {
    const byPlaybook = groupBy(findings, ({ playbook }) => playbook);
    const verdicts = this.uses.playbooks.flatMap((playbook) => {
      const own = byPlaybook.get(playbook.id);
      return own ? [this.#ask(playbook, own, plan)] : [];
    });
    const given = (await this.uses.cancellation.untilCancelled(Promise.all(verdicts))).flat();
    return refuseRivalClaims(given.map((verdict) => this.#refuseSkippedProvisioner(verdict)));
  }

  /** The failures that a plan is heading for. */
  foresee(plan: Plan): Promise<Survey> {
    return this.#survey(plan, (playbook, evidence) =>
      playbook.foresee?.(lend(plan, playbook.id, this.uses.settings), evidence),
    );
  }

  /** What is broken among resources that terraform sees nothing wrong with, or would only replace. */
  examine(suspects: Suspect[]): Promise<Survey> {
    return this.#survey(undefined, (playbook, evidence) => {
      const wanted = suspects.filter(({ address }) => !isListed(this.uses.settings.deny, playbook.id, address));
      return wanted.length ? playbook.examine?.(wanted, evidence) : undefined;
    });
  }

  #refuseSkippedProvisioner(verdict: Verdict): Verdict {
    const imports = actionsOf(verdict).flatMap((action) => kindOf(action).inPlan?.importBlock?.(action) ?? []);
    if (!imports.some(({ address }) => this.uses.directory.hasProvisioner(address, 'create'))) return verdict;
    return refuse(verdict.finding, { ...SKIPS_PROVISIONER, evidence: verdict.evidence });
  }

  async #survey(plan: Plan | undefined, look: Look): Promise<Survey> {
    const { playbooks, cancellation, settings } = this.uses;
    const findings: Finding[] = [];
    const unchecked: Survey['unchecked'] = [];
    const ask = async (playbook: Playbook) => {
      const { id } = playbook;
      try {
        for (const seen of (await look(playbook, gatherEvidence(this.uses, playbook, plan))) ?? []) {
          if (isListed(settings.deny, id, seen.address)) continue;
          if ('unchecked' in seen) unchecked.push({ playbook: id, address: seen.address, reason: seen.unchecked });
          else findings.push({ ...seen, playbook: id });
        }
      } catch (error) {
        if (error instanceof Stop) throw error;
        unchecked.push({ playbook: id, address: null, reason: `The playbook failed: ${messageOf(error)}` });
      }
    };
    const asked = playbooks.filter(({ id }) => !isListed(settings.deny, id));
    await cancellation.untilCancelled(Promise.all(asked.map(ask)));
    return { verdicts: await this.investigate(findings, plan), unchecked };
  }

  async #ask(playbook: Playbook, findings: Finding[], plan: Plan | undefined): Promise<Verdict[]> {
    const refuseAll = (reason: string, next: string) => findings.map((finding) => refuse(finding, { reason, next }));
    if (findings.some(({ address }) => isListed(this.uses.settings.deny, playbook.id, address))) {
      return refuseAll(`The playbook ${playbook.id} is denied.`, 'Repair it by hand, or lift the denial.');
    }
    try {
      const verdicts = await playbook.investigate(findings, gatherEvidence(this.uses, playbook, plan, findings));
      const judged = new Set(verdicts.map(({ finding }) => finding));
      if (!findings.every((finding) => judged.has(finding))) throw new Error('it left a finding without a verdict');
      verdicts.flatMap(actionsOf).forEach(requireWellFormed);
      return verdicts;
    } catch (error) {
      if (error instanceof Stop) throw error;
      const reason = `The playbook ${playbook.id} could not finish its check: ${messageOf(error)}`;
      return refuseAll(reason, 'Repair it by hand.');
    }
  }
}

const actionsOf = (verdict: Verdict): Action[] => (verdict.kind === 'repair' ? verdict.actions : []);

/** A change that the journal could not read back could not be undone. */
function requireWellFormed(action: Action): void {
  const kind = kindOf(action);
  const [issue] = (isJournalled(kind) && kind.schema.safeParse(action).error?.issues) || [];
  if (issue) throw new Error(`its ${action.kind} action has no valid ${issue.path.join('.')}`);
}

function refuseRivalClaims(verdicts: Verdict[]): Verdict[] {
  const claimOf = (verdict: Verdict) => actionsOf(verdict).flatMap((action) => kindOf(action).claim?.(action) ?? [])[0];
  const claims = groupBy(verdicts.filter(claimOf), claimOf);
  return verdicts.map((verdict) => {
    const rivals = unique(claims.get(claimOf(verdict))?.map(({ finding }) => finding.address) ?? []);
    if (rivals.length < 2) return verdict;
    return refuse(verdict.finding, {
      reason: `${rivals.join(' and ')} are the same object.`,
      next: 'Declare it once.',
    });
  });
}
