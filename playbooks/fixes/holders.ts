// Deletes that Azure refused because something else had only just gone.
import {
  asString,
  effectiveChanges,
  findDeclaration,
  type Finding,
  type Fix,
  type FixEvidence,
  isWithin,
  type Plan,
  unique,
  withoutKeys,
} from 'tf-heal';
import { refusalFix } from './advice.js';

const SLEEP = 'a time_sleep with a destroy_duration';

export async function holderFix(finding: Finding<{ holders?: string[] }>, evidence: FixEvidence): Promise<Fix> {
  const { address, facts } = finding;
  const [refused, plan] = [await refusalFix(evidence), await evidence.plan()];
  if (refused ?? evidence.isRecalled) return refused ?? { advice: '' };
  const isHolder = (id: string) => facts.holders?.some((holder) => isWithin(holder, id));
  const holders = plan ? listDeleted(plan, isHolder).filter((holder) => holder !== address) : [];
  if (!plan || !address || holders.length === 0)
    return {
      advice: `Azure was slow to release it. If this recurs, make what uses it depend on it through ${SLEEP}.`,
    };
  const kept = holders.filter((holder) => findDeclaration(plan, holder));
  if (kept.length === 0 || !findDeclaration(plan, address)) return { advice: '' };
  const loose = kept.filter((holder) => !evidence.dependencies(plan).upstreamOf(holder).has(address));
  const own = withoutKeys(address);
  return {
    at: { address: loose[0] ?? address },
    advice: loose.length
      ? `Make ${blocksOf(loose)} refer to ${own}, or depend on it, so that terraform deletes the two in order.`
      : `Terraform deletes ${blocksOf(kept)} first, but Azure takes longer to release it. If this recurs, put ${SLEEP} between that and ${own}.`,
  };
}

export async function lockFix(
  finding: Finding<{ scopes?: string[] }>,
  evidence: FixEvidence,
): Promise<Fix | undefined> {
  const { address, facts } = finding;
  const [refused, plan] = [await refusalFix(evidence), await evidence.plan()];
  if (refused ?? evidence.isRecalled) return refused ?? { advice: '' };
  const isLock = (id: string) =>
    facts.scopes?.some((scope) => isWithin(id, `${scope}/providers/Microsoft.Authorization/locks`));
  const locks = plan ? listDeleted(plan, isLock) : [];
  if (!plan || !address || locks.length === 0) return undefined;
  const kept = locks.filter((lock) => findDeclaration(plan, lock));
  if (!kept[0]) return { advice: '' };
  return {
    at: { address: kept[0] },
    advice: `Make ${blocksOf(kept)} depend on ${withoutKeys(address)} through ${SLEEP}.`,
  };
}

const listDeleted = (plan: Plan, isWanted: (id: string) => boolean | undefined) =>
  effectiveChanges(plan)
    .filter(({ change }) => change.actions.includes('delete') && asString(change.before?.id))
    .filter(({ change }) => isWanted(String(change.before?.id)))
    .map(({ address }) => address);

const blocksOf = (addresses: string[]) => unique(addresses.map(withoutKeys)).join(', ');
