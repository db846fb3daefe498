import {
  actionOf,
  changesOutputs,
  effectiveChanges,
  findAction,
  isDestructive,
  type ResourceChange,
} from '../../terraform/plan.js';
import type { SavedPlan } from '../../terraform/saved-plan.js';
import { isFinished } from '../run/history.js';
import type { Uses } from '../parts.js';

/** Cuts a plan down: to a stage that is applied ahead of the rest, or by the changes that must be held back. */
export class Stages {
  constructor(private readonly uses: Uses<'directory' | 'ledger' | 'agenda' | 'person' | 'views' | 'approval'>) {}

  /** A targeted plan to apply ahead of the rest; undefined when that would upset terraform's own order. */
  async plan(targets: string[], refresh: boolean | undefined): Promise<SavedPlan | undefined> {
    if (targets.length === 0) return undefined;
    const { views, agenda, approval } = this.uses;
    const stage = await this.holdBack(await views.plan({ targets, refresh }));
    const importing = new Set(agenda.importBlocks.map(({ address }) => address));
    // A target pulls in what it depends on, with deposed objects and other instances that the rest may still use.
    const isEarly = (change: ResourceChange) =>
      importing.has(change.address) || (isDestructive(change) && (change.deposed || !targets.includes(change.address)));
    const changes = effectiveChanges(stage.plan);
    const isUseful = refresh === true || changes.some(({ address }) => targets.includes(address));
    // What is outside the approval is shown, and kept for review, as part of the whole.
    const isOutside = (await approval.judge(stage, 'targeted')).some(({ rule }) => rule !== 'failed-update-planned');
    return isUseful && !isOutside && !changes.some(isEarly) ? stage : undefined;
  }

  /** What failed and is in state, where state need not show what the failure left in Azure. */
  async listStale(): Promise<string[]> {
    const { ledger, views } = this.uses;
    const failed = ledger.where(
      ({ failure, isBlocked }) =>
        failure && !isBlocked && !failure.isRefreshed && (failure.operation !== 'create' || failure.isKept),
    );
    if (failed.length === 0) return [];
    const state = await views.state();
    return failed.filter((address) => state.get(address) ?? state.deposed.some((old) => old.address === address));
  }

  /**
   * Plans again without the changes that the failed apply would never have made: a second one of what is already done,
   * which every plan shows where a trigger is `timestamp()`, and an update that would revert somebody else's change.
   * They are held with `ignore_changes`.
   */
  async holdBack(saved: SavedPlan): Promise<SavedPlan> {
    const { directory, views, approval, person } = this.uses;
    const blocked = new Set(this.listHeldSiblings(saved).map((address) => directory.blockOf(address)));
    const hold = this.#listUnwanted(saved).filter((address) => !blocked.has(directory.blockOf(address)));
    if (hold.length === 0) return saved;

    const trial = await views.tryPlan({ ...saved.request, ignoreChanges: hold });
    const held = trial.result.exitCode === 0 ? await trial.open() : undefined;
    // In a temporary copy `abspath()` gives something else, which can change the plan.
    if (!held || approval.goesBeyond(held, saved)) return saved;
    person.note(
      'Terraform would change these again, or in a way that was not approved, so this apply leaves them alone:',
      hold,
    );
    return held;
  }

  /** An override covers a whole block, so these pending changes must be made before the rest of their block is held. */
  listHeldSiblings(saved: SavedPlan): string[] {
    const { directory } = this.uses;
    const unwanted = new Set(this.#listUnwanted(saved));
    const blocks = new Set([...unwanted].map((address) => directory.blockOf(address)));
    return effectiveChanges(saved.plan)
      .filter((change) => ['update', 'replace'].includes(actionOf(change)) && !unwanted.has(change.address))
      .map(({ address }) => address)
      .filter((address) => blocks.has(directory.blockOf(address)));
  }

  /** Whether the stages so far have done all that was approved, so that no whole plan is needed. */
  haveDoneAll(): boolean {
    const { approval, ledger, agenda, directory } = this.uses;
    const { plan } = approval;
    if (!plan || ledger.isPartial || agenda.tasks.length || changesOutputs(plan) || plan.action_invocations?.length)
      return false;
    // An error that nobody knew may come from a part that no stage has touched.
    if (ledger.all('diagnosed').some(({ unexplained }) => unexplained.length)) return false;
    // Only a whole apply reads what was left for it, and checks the conditions.
    if (plan.resource_changes?.some(({ mode }) => mode === 'data') || directory.hasConditions()) return false;
    return effectiveChanges(plan).every((change) => {
      const resourceHistory = ledger.of(change.address);
      if (change.deposed || change.change.actions.join() === 'create,delete') return false;
      if (actionOf(change) === 'no-op') return Boolean(resourceHistory.imported);
      // A printed plan does not tell a replacement that may have left a deposed object.
      if (actionOf(change) === 'replace')
        return resourceHistory.isCreated && resourceHistory.isDestroyed && !plan.isPrinted;
      return actionOf(change) === 'delete' ? resourceHistory.isDestroyed : isFinished(resourceHistory);
    });
  }

  #listUnwanted(saved: SavedPlan): string[] {
    const { approval, ledger } = this.uses;
    if (saved === approval.saved) return [];
    const drifted = new Set(saved.plan.resource_drift?.map(({ address }) => address));
    const isUnwanted = (change: ResourceChange) => {
      const { address } = change;
      const resourceHistory = ledger.of(address);
      if (resourceHistory.patched.length || resourceHistory.isBlocked) return false;
      if (actionOf(change) !== 'update') return actionOf(change) === 'replace' && isFinished(resourceHistory);
      const isUnapproved =
        approval.plan && (findAction(approval.plan, address) ?? 'no-op') === 'no-op' && !resourceHistory.imported;
      return isFinished(resourceHistory) || (isUnapproved && (resourceHistory.isDrifted || drifted.has(address)));
    };
    return effectiveChanges(saved.plan)
      .filter((change) => !change.deposed && isUnwanted(change))
      .map(({ address }) => address);
  }
}
