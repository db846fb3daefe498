import { addressOf } from '../../actions/index.js';
import { unique } from '../../support/values.js';
import { effectiveChanges, type Plan } from '../../terraform/plan.js';
import type { SavedPlan } from '../../terraform/saved-plan.js';
import { explainViolations } from '../approval/violations.js';
import { isNewDelete } from '../approval/rules/block-rule.js';
import type { RuleInput } from '../approval/rules/rule.js';
import type { Uses } from '../parts.js';
import { findDependants, type Dependant } from './dependants.js';

/** Works out what can still be applied when some addresses are blocked. */
export class Remainder {
  constructor(private readonly uses: Uses<'directory' | 'ledger' | 'agenda' | 'views' | 'blocks' | 'approval'>) {}

  /** Blocks what must wait for the blocked addresses, and gives the targets of the rest. */
  async listTargets(whole: Plan): Promise<string[]> {
    const { blocks } = this.uses;
    blocks.block(await this.#findDependants([], whole));
    return this.#listCandidates(whole).filter((address) => !blocks.has(address));
  }

  /** Blocks the changes that the gate objects to, where others can go ahead without them. True when it did. */
  async blockExcess(saved: SavedPlan, role: RuleInput['role']): Promise<boolean> {
    const { approval, blocks, ledger } = this.uses;
    if (!ledger.hasBegunApplying) return false;
    await approval.checkOrigin(saved);
    const all = await approval.judge(saved, role);
    // An output may follow from what is blocked. If not, the gate objects to it again in the plan of the rest.
    const isOutput = (address: string) => address.startsWith('output.');
    const objected = all.map(({ address }) => address);
    const addresses = objected.every(isOutput) ? objected : objected.filter((address) => !isOutput(address));
    const planned = [saved.plan, approval.plan].flatMap((plan) => plan?.resource_changes ?? []);
    const resources = new Set(planned.map(({ address }) => address));
    if (approval.wouldAsk(all) || !addresses.every((at) => resources.has(at) || isOutput(at))) return false;

    const why = { ...explainViolations(all), addresses };
    if (!(await blocks.canConfine(why))) return false;
    const held = new Set([
      ...addresses,
      ...(await this.#findDependants(addresses, saved.plan)).map((one) => one.address),
    ]);
    if (this.#listCandidates(saved.plan).every((address) => held.has(address) || blocks.has(address))) return false;
    await blocks.confine(why);
    return true;
  }

  async #findDependants(more: string[], plan: Plan): Promise<Dependant[]> {
    const { ledger, views, directory } = this.uses;
    const blocked = [...ledger.where(({ isBlocked }) => isBlocked), ...more];
    const deletes = effectiveChanges(plan).filter((change) => isNewDelete(change, ledger.of(change.address)));
    const newDeletes = new Set(deletes.map(({ address }) => address));
    const estate = { plan, state: await views.state(), dependencies: directory.dependenciesOf(plan), newDeletes };
    return findDependants(blocked, this.#listCandidates(plan), estate);
  }

  /** A pending action may force a change that the plan does not have yet. */
  #listCandidates(plan: Plan): string[] {
    const pending = this.uses.agenda.tasks.flatMap(({ action }) => addressOf(action) ?? []);
    return unique([...effectiveChanges(plan).map(({ address }) => address), ...pending]);
  }
}
