import { PLAN_AGAIN, type StopDetails } from '../../support/stop.js';
import { describeViolations, listAdvice } from '../approval/violations.js';
import type { Violation } from '../approval/rules/rule.js';
import type { Uses } from '../parts.js';
import { describePassedOver, describeReplacements, listHalfMade } from '../investigate/unfinished.js';

type Parts = Uses<'invocation' | 'cancellation' | 'person' | 'views' | 'ledger' | 'approval' | 'inquiry'>;

/** Whatever else a stop advises, the next apply must not pass over a failed update or a replacement, nor do harm unseen. */
export async function completeNextStep(uses: Parts, stop: StopDetails): Promise<StopDetails> {
  const { cancellation, ledger, invocation } = uses;
  const harms = await listHarms(uses);
  const why = harms.length ? withHarms(stop, harms) : stop;
  const mayAsk = !why.isStateUnsafe && !cancellation.cause;
  const updates = await describePassedOver(uses, mayAsk, harms.length ? '' : why.next);
  const said = [why.next, ...(why.details ?? [])].join('\n');
  const halfMade = listHalfMade(ledger).filter((address) => !said.includes(address));
  const meansSameFile = invocation.planFile && /\bagain\b/.test(why.next) && !/plan again/i.test(why.next);
  const own = [
    why.next,
    ...(meansSameFile && ledger.hasBegunApplying ? ['The apply had begun, so make a new plan first.'] : []),
    ...describeReplacements(uses),
  ].filter(Boolean);
  const next = [
    ...(harms.length
      ? [...listAdvice(harms), ...updates, ...(why.next ? ['With that in mind:'] : []), ...own]
      : [...own, ...updates]),
    ...(halfMade.length
      ? [`Read the new plan first: it deletes the half-made ${halfMade.join(', ')}, to start again.`]
      : []),
  ];
  return { ...why, next: next.join(' ') };
}

/** The same for a failed apply that tf had no repair for, and so did not stop. */
export async function noteUnfinished(uses: Parts): Promise<void> {
  const harms = await listHarms(uses);
  const advice = [...listAdvice(harms), ...(await describePassedOver(uses, !uses.cancellation.cause))];
  if (advice.length) uses.person.note(advice.join(' '), describeViolations(harms));
}

async function listHarms({ approval, ledger, views, cancellation }: Parts): Promise<Violation[]> {
  if (!approval.plan || !ledger.hasBegunApplying) return [];
  return approval.listHarmsOfRest(await cancellation.untilCancelled(views.state()).catch(() => undefined));
}

/** Names the harms, and leaves in `next` only what is to follow the advice on them. */
function withHarms(stop: StopDetails, harms: Violation[]): StopDetails {
  const { next, commands, details = [] } = stop.hasKeptPlan ? { ...stop, next: PLAN_AGAIN, commands: [] } : stop;
  const unsaid = describeViolations(harms).filter((line) => !details.some((said) => said.endsWith(line)));
  const rest = listAdvice(harms).reduce((text, advice) => text.replace(advice, ''), next);
  return { ...stop, details: [...details, ...unsaid], next: rest.trim(), commands, hasHiddenHarm: true };
}
