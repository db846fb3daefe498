// Calls the playbooks' hooks, which only read. A playbook that throws has refused, or has left something unchecked.
import { isJournalled, kindOf } from '../../actions/index.js';
import { SKIPS_PROVISIONER } from '../../actions/shared.js';
import type { RunRecord } from '../../journal/record.js';
import type { Action, Evidence, Finding, Foresight, Playbook, Suspect, Verdict } from '../../playbook-api/index.js';
import { refuse } from '../../playbook-api/index.js';
import { messageOf } from '../../support/errors.js';
import { Stop } from '../../support/stop.js';
import { groupBy, unique } from '../../support/values.js';
import type { Plan } from '../../terraform/plan.js';
import { isListed } from '../ports/settings.js';
import type { Run } from '../run/run.js';
import { gatherEvidence } from './evidence.js';

/** What the playbooks found without an error to go by, and what they could not check. */
export interface Survey {
  verdicts: Verdict[];
  unchecked: RunRecord['unchecked'];
}

type Look = (playbook: Playbook, evidence: Evidence) => Promise<Foresight[]> | Foresight[] | undefined;

type Filter = (playbook: Playbook, address: string | null) => boolean;

/**
 * Called when a playbook's read throws a stop. It throws to end the run. If it returns, that playbook's part counts as
 * unchecked, and the findings of the others stand.
 */
export type OnStop = (stop: Stop) => void;

const rethrow: OnStop = (stop) => {
  throw stop;
};

/** Gets one verdict for each finding. Give `plan` if the findings were foreseen in it. */
export async function investigate(run: Run, findings: readonly Finding[], plan?: Plan): Promise<Verdict[]> {
  const byPlaybook = groupBy(findings, ({ playbook }) => playbook);
  const verdicts = run.playbooks.flatMap((playbook) => {
    const own = byPlaybook.get(playbook.id);
    return own ? [askPlaybook(run, playbook, own, plan)] : [];
  });
  const given = (await run.cancellation.untilCancelled(Promise.all(verdicts))).flat();
  return refuseRivalClaims(given.map((verdict) => refuseSkippedProvisioner(run, verdict)));
}

/** Finds the failures that this one plan shows. `isWanted` may keep it to some playbooks, and to some of their addresses. */
export const foresee = (run: Run, plan: Plan, isWanted: Filter = () => true): Promise<Survey> =>
  survey(run, plan, async (playbook, evidence) => {
    const seen = isWanted(playbook, null) ? await playbook.foresee?.(plan, evidence) : [];
    return seen?.filter(({ address }) => isWanted(playbook, address)) ?? [];
  });

/** Finds what is broken in Azure among resources that terraform would leave alone, or would only replace. */
export function examine(run: Run, suspects: Suspect[], onStop?: OnStop): Promise<Survey> {
  const look: Look = (playbook, evidence) => {
    const wanted = suspects.filter(({ address }) => !isListed(run.settings.deny, playbook.id, address));
    return wanted.length ? playbook.examine?.(wanted, evidence) : undefined;
  };
  return survey(run, undefined, look, onStop);
}

async function survey(run: Run, plan: Plan | undefined, look: Look, onStop = rethrow): Promise<Survey> {
  const { playbooks, cancellation, settings } = run;
  const findings: Finding[] = [];
  const unchecked: Survey['unchecked'] = [];
  const ask = async (playbook: Playbook) => {
    const { id } = playbook;
    try {
      for (const seen of (await look(playbook, gatherEvidence(run, playbook, plan))) ?? []) {
        if (isListed(settings.deny, id, seen.address)) continue;
        if ('unchecked' in seen) unchecked.push({ playbook: id, address: seen.address, reason: seen.unchecked });
        else findings.push({ ...seen, playbook: id });
      }
    } catch (error) {
      if (error instanceof Stop) onStop(error);
      if (isWriteToFrozen(error)) throw triedToChange(id, error);
      unchecked.push({ playbook: id, address: null, reason: `The playbook failed: ${messageOf(error)}` });
    }
  };
  const asked = playbooks.filter(({ id }) => !isListed(settings.deny, id));
  await cancellation.untilCancelled(Promise.all(asked.map(ask)));
  return { verdicts: await investigate(run, findings, plan), unchecked };
}

const isWriteToFrozen = (error: unknown): boolean =>
  error instanceof TypeError && /read only|not extensible|^Cannot delete property/.test(error.message);

/** This fault comes back in every run. As a mere gap, it would switch the playbook's check off for good. */
const triedToChange = (playbook: string, error: unknown): Stop =>
  new Stop({
    code: 'refused',
    reason: `The playbook ${playbook} tried to change state or a plan, which are frozen: ${messageOf(error)}`,
    next: 'Make it copy the value first, as with toSorted() in place of sort().',
  });

async function askPlaybook(run: Run, playbook: Playbook, findings: Finding[], plan?: Plan): Promise<Verdict[]> {
  const refuseAll = (reason: string, next: string) => findings.map((finding) => refuse(finding, { reason, next }));
  if (findings.some(({ address }) => isListed(run.settings.deny, playbook.id, address)))
    return refuseAll(
      `The playbook ${playbook.id} is denied.`,
      'Repair it by hand, or take the playbook out of --heal-deny, TF_HEAL_DENY or `deny` in the settings file.',
    );
  try {
    const verdicts = await playbook.investigate(findings, gatherEvidence(run, playbook, plan, findings));
    const judged = new Set(verdicts.map(({ finding }) => finding));
    if (!findings.every((finding) => judged.has(finding))) throw new Error('it left a finding without a verdict');
    verdicts.flatMap(actionsOf).forEach(requireWellFormed);
    return verdicts;
  } catch (error) {
    if (error instanceof Stop) throw error;
    return refuseAll(
      `The playbook ${playbook.id} could not finish its check: ${messageOf(error)}`,
      'Repair it by hand.',
    );
  }
}

export const actionsOf = (verdict: Verdict): Action[] => (verdict.kind === 'repair' ? verdict.actions : []);

export const importBlocksOf = (verdict: Verdict): { address: string; id: string }[] =>
  actionsOf(verdict).flatMap((action) => kindOf(action).inPlan?.importBlock?.(action) ?? []);

/** If the journal could not read an action back, its change could not be undone. */
function requireWellFormed(action: Action): void {
  const kind = kindOf(action);
  const [issue] = (isJournalled(kind) && kind.schema.safeParse(action).error?.issues) || [];
  if (issue) throw new Error(`its ${action.kind} action has no valid ${issue.path.join('.')}`);
}

function refuseSkippedProvisioner({ directory }: Run, verdict: Verdict): Verdict {
  if (!importBlocksOf(verdict).some(({ address }) => directory.hasProvisioner(address, 'create'))) return verdict;
  return refuse(verdict.finding, { ...SKIPS_PROVISIONER, evidence: verdict.evidence });
}

/** Two addresses must not both import one object, since either could then destroy it. */
export function refuseRivalClaims(verdicts: Verdict[]): Verdict[] {
  const claimOf = (verdict: Verdict) => actionsOf(verdict).flatMap((action) => kindOf(action).claim?.(action) ?? [])[0];
  const claims = groupBy(verdicts.filter(claimOf), claimOf);
  return verdicts.map((verdict) => {
    const rivals = unique(claims.get(claimOf(verdict))?.map(({ finding }) => finding.address) ?? []);
    const reason = `${rivals.join(' and ')} are the same object.`;
    return rivals.length < 2 ? verdict : refuse(verdict.finding, { reason, next: 'Declare it once.' });
  });
}
