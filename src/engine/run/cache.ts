import type { AzureReader } from '../../azure/reader.js';
import type { Plan } from '../../terraform/plan.js';
import type { Result } from '../../terraform/result.js';
import type { PlanBasis, PlanRequest, SavedPlan, Trial } from '../../terraform/saved-plan.js';
import { findSensitiveValues } from '../../terraform/sensitive.js';
import type { State } from '../../terraform/state.js';
import { Failure } from './failure.js';
import type { Uses } from '../parts.js';

const DEFAULT_PARALLELISM = 10;

interface CachedTrial {
  trial: Promise<Trial>;
  azureVersion: number;
}

/** State, plans and Azure as they are now. Each is kept until the history has an effect that could have changed it. */
export class Views {
  /** Of the plans that hold nothing back: the first whole one that was read, or else the first. */
  firstPlan: SavedPlan | undefined;
  #state: { version: number; pulled: Promise<State> } | undefined;
  #trials = { version: 0, byRequest: new Map<string, CachedTrial>() };
  #canPlan: Promise<boolean> | undefined;
  #hasReadWholePlan = false;
  #heldPlan: (() => Promise<Plan | undefined>) | undefined;
  readonly #read = new WeakSet<SavedPlan>();

  constructor(
    private readonly uses: Uses<
      'invocation' | 'states' | 'planning' | 'azure' | 'secrets' | 'ledger' | 'agenda' | 'cancellation' | 'forReview'
    >,
  ) {}

  /** With that, every sensitive value is known. */
  get hasReadWholePlan(): boolean {
    return this.#hasReadWholePlan;
  }

  get basis(): PlanBasis {
    const { ledger, invocation, forReview } = this.uses;
    const halvings = ledger.count('slowed-down');
    const given = Number(invocation.values('parallelism').at(-1) ?? DEFAULT_PARALLELISM);
    return {
      approved: ledger.approved,
      replacements: ledger.where(({ isReplacementDue }) => isReplacementDue),
      parallelism: halvings ? Math.max(1, Math.floor(given / 2 ** halvings)) : undefined,
      ...forReview?.after?.basis,
    };
  }

  state(): Promise<State> {
    const version = this.uses.ledger.count('state-written');
    if (this.#state?.version !== version) this.#state = { version, pulled: this.#pullState() };
    return this.#state.pulled;
  }

  azure(address: string | null): Promise<AzureReader> {
    const { azure, ledger } = this.uses;
    return azure.reader(address, ledger.count('state-written', 'waited', 'azure-changed', 'retried'));
  }

  /** Whether tf can save a plan here and read it back, which all but waiting needs. */
  canPlan(): Promise<boolean> {
    return (this.#canPlan ??= this.uses.planning.canPlan(() => this.state()));
  }

  /** A plan that succeeded. One that fails is shown, and ends the attempt. */
  async plan(request: PlanRequest): Promise<SavedPlan> {
    return this.requireSuccess(await this.tryPlan(request));
  }

  async requireSuccess({ result, open }: Trial): Promise<SavedPlan> {
    if (!result.hasSucceeded) {
      result.showErrors();
      throw new Failure(result);
    }
    const saved = await open();
    if (!saved) throw new Error('terraform planned, and saved no plan file');
    return saved;
  }

  async tryPlan(wanted: PlanRequest = {}): Promise<Trial> {
    const request = this.#complete(wanted);
    const [key, trials] = [this.#keyOf(request), this.#validTrials];
    const azureVersion = this.uses.ledger.count('azure-changed');
    const cached = trials.get(key);
    // A change in Azure can mend a plan that failed, and leaves a good one good.
    if (cached && (cached.azureVersion === azureVersion || (await cached.trial).result.hasSucceeded))
      return cached.trial;
    const trial = this.#runPlan(request);
    trials.set(key, { trial, azureVersion });
    return trial;
  }

  /** A plan of things as they are now, with no refresh, that is made only if it is asked for. */
  async planLater(): Promise<() => Promise<Plan | undefined>> {
    const [state, { basis }] = [await this.state(), this];
    let trial: Promise<Trial> | undefined;
    const plan = () => this.#runPlan(this.#complete({ refresh: false, stateCopy: state.toCopy() }), basis);
    return async () => (await (await (trial ??= plan())).open())?.plan;
  }

  /** What terraform would do now, as far as it gets. */
  async currentPlan(request: PlanRequest = { imports: this.uses.agenda.importBlocks }): Promise<Plan | undefined> {
    if (this.#heldPlan) return this.#heldPlan();
    return (await this.canPlan()) ? (await (await this.tryPlan(request)).open())?.plan : undefined;
  }

  /** From here on, `currentPlan` gives a plan that there already is, if any. */
  stopPlanning(): void {
    const { ledger, invocation } = this.uses;
    const open = async () => {
      if (ledger.approved || invocation.planFile) return ledger.approved ?? this.openPlanFile();
      return (await [...this.#trials.byRequest.values()].at(-1)?.trial)?.open();
    };
    let opened: Promise<SavedPlan | undefined> | undefined;
    this.#heldPlan = async () => (await (opened ??= open().catch(() => undefined)))?.plan;
  }

  /** Spares a second plan when the user's own `plan -out` has just failed. */
  reuseOwnPlan(result: Result): void {
    const request = this.#complete({});
    const own = this.uses.planning.findOwnPlan(result, request);
    if (own) this.#validTrials.set(this.#keyOf(request), { trial: Promise.resolve(this.#watch(own)), azureVersion: 0 });
  }

  async openPlanFile(): Promise<SavedPlan> {
    return this.#learnSecrets(await this.uses.cancellation.untilCancelled(this.uses.planning.openPlanFile()));
  }

  get #validTrials(): Map<string, CachedTrial> {
    const version = this.uses.ledger.count('state-written', 'waited');
    if (this.#trials.version !== version) this.#trials = { version, byRequest: new Map() };
    return this.#trials.byRequest;
  }

  #complete(wanted: PlanRequest): PlanRequest {
    const {
      imports = [],
      ignoreChanges = [],
      targets,
      refresh,
      needsRefresh = refresh === true,
      isOptional,
      stateCopy,
    } = wanted;
    const { ledger } = this.uses;
    const rehearsals = ledger.all('rehearsed');
    const isFresh = ledger.count('refreshed-all') > 0 || rehearsals.some(({ standIns }) => standIns.length);
    return {
      imports,
      ignoreChanges,
      targets,
      isOptional,
      needsRefresh,
      refresh: refresh ?? !isFresh,
      stateCopy: stateCopy ?? rehearsals.at(-1)?.copy,
    };
  }

  #keyOf(request: PlanRequest): string {
    const { approved, replacements } = this.basis;
    return JSON.stringify([
      { ...request, copy: request.stateCopy?.lineage },
      replacements,
      Boolean(this.uses.invocation.planFile && approved),
    ]);
  }

  async #runPlan(request: PlanRequest, basis = this.basis): Promise<Trial> {
    const { cancellation, planning } = this.uses;
    await cancellation.requireWanted();
    const trial = await planning.plan(request, basis);
    cancellation.throwIfCancelled();
    return this.#watch(trial);
  }

  #watch({ result, open }: Trial): Trial {
    return {
      result,
      open: async () => {
        const saved = await this.uses.cancellation.untilCancelled(open());
        return saved && this.#learnSecrets(saved);
      },
    };
  }

  #learnSecrets(saved: SavedPlan): SavedPlan {
    if (this.#read.has(saved)) return saved;
    this.#read.add(saved);
    const isFirst = !this.firstPlan || (isWhole(saved) && !isWhole(this.firstPlan));
    if (isFirst && !saved.request.ignoreChanges?.length) this.firstPlan = saved;
    this.uses.secrets.addSensitive([...findSensitiveValues(saved.plan), ...saved.archive.state.sensitiveValues()]);
    this.#hasReadWholePlan ||= isWhole(saved);
    return saved;
  }

  async #pullState(): Promise<State> {
    const state = await this.uses.states.pullState().catch((error: unknown) => {
      this.#state = undefined;
      throw error;
    });
    this.uses.secrets.addSensitive(state.sensitiveValues());
    return state;
  }
}

export const isWhole = ({ plan, request }: SavedPlan): boolean => !plan.errored && !request.targets;
