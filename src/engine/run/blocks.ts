import { Stop, type StopDetails } from '../../support/stop.js';
import { unique } from '../../support/values.js';
import type { HistoryEvent } from './history.js';
import type { Uses } from '../parts.js';

/** Keeps a stop to its own addresses, so that the rest of an apply that has begun can still be healed. */
export class Blocks {
  constructor(private readonly uses: Uses<'invocation' | 'settings' | 'ledger' | 'agenda' | 'views'>) {}

  has(address: string | null): boolean {
    return address !== null && this.uses.ledger.of(address).isBlocked;
  }

  /** Blocks the stop's addresses, or else throws it. */
  async confine(why: StopDetails): Promise<void> {
    if (!(await this.canConfine(why))) throw new Stop(why);
    this.uses.ledger.append([{ kind: 'confined', why }]);
    this.block(unique(why.addresses?.flatMap((address) => address ?? []) ?? []).map((address) => ({ address })));
  }

  /** An error with no address blocks everything. So does any before the apply, where terraform too would do nothing. */
  async canConfine({ addresses = [] }: StopDetails): Promise<boolean> {
    const { invocation, settings, ledger, views } = this.uses;
    const isNew = addresses.length > 0 && addresses.every((address) => address !== null && !this.has(address));
    return isNew && invocation.applies && ledger.hasBegunApplying && settings.mode !== 'dry-run' && views.canPlan();
  }

  block(blocked: readonly { address: string; behind?: string }[]): void {
    const { ledger, agenda } = this.uses;
    ledger.append(blocked.map((one): HistoryEvent => ({ kind: 'blocked', ...one })));
    agenda.drop(agenda.tasks.filter(({ repair }) => this.has(repair.finding.address)));
  }

  /** Stops where all that failed is blocked. Terraform has then done whatever did not wait for that. */
  requireWorkLeft(): void {
    const { ledger, agenda } = this.uses;
    const open = ledger.where(({ failure, isBlocked }) => failure && !isBlocked);
    if (open.length === 0 && agenda.tasks.length === 0) this.requireNone();
  }

  requireNone(): void {
    const [first, ...others] = this.#confined;
    // One that an approval would lift leads, so that a pipeline goes on to its second gate.
    if (first) throw new Stop([first, ...others].find(({ needsApproval }) => needsApproval) ?? first);
  }

  /** The stop that ends the run, with those that were confined before it. */
  withOthers(lead: StopDetails): StopDetails {
    const others = this.#confined.filter((why) => why !== lead);
    const each = [lead, ...others];
    const steps = unique(each.map(({ next }) => next));
    return {
      ...lead,
      details: [...(lead.details ?? []), ...others.flatMap(describe)],
      next: steps.filter((step) => !steps.some((other) => other !== step && other.includes(step))).join(' '),
      hasHiddenHarm: each.some(({ hasHiddenHarm }) => hasHiddenHarm),
      commands: each.flatMap(({ commands = [] }) => commands),
    };
  }

  get #confined(): StopDetails[] {
    return this.uses.ledger.all('confined').map(({ why }) => why);
  }
}

const describe = ({ reason, details = [], addresses = [] }: StopDetails): string[] =>
  details.length ? [reason, ...details.map((line) => `  ${line}`)] : [`${unique(addresses).join(', ')}: ${reason}`];
