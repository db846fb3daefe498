// All that the engine knows of the world. src/cli/healing.ts gives it the real things, and the unit tests give fakes.
import type { Features } from '../../providers/features.js';
import type { BackendTools } from '../../actions/kind.js';
import type { Connection } from '../../azure/connection.js';
import type { QuestionLimits } from '../../azure/question.js';
import type { AzureReader } from '../../azure/reader.js';
import type { Veto } from '../../errors/vetoes.js';
import type { Journal } from '../../journal/journal.js';
import type { Notes } from '../../journal/notes.js';
import type { BackendReader, Code, Diagnosis, Patch, Playbook } from '../../playbook-api/index.js';
import type { Clock } from '../../support/clock.js';
import type { Secrets } from '../../support/secrets.js';
import type { Command } from '../../support/shell.js';
import type { Dependencies } from '../../terraform/dependencies.js';
import type { Interrupts } from '../../terraform/interrupts.js';
import type { Invocation } from '../../terraform/invocation.js';
import type { Origin } from '../../terraform/origin.js';
import type { PlanArchive } from '../../terraform/plan-archive.js';
import type { Plan } from '../../terraform/plan.js';
import type { Result } from '../../terraform/result.js';
import type { PlanBasis, PlanRequest, SavedPlan, Trial } from '../../terraform/saved-plan.js';
import type { Setup } from '../../terraform/setup.js';
import type { State, StateDraft } from '../../terraform/state.js';
import type { PlannedInputs } from '../../terraform/terragrunt/inputs.js';
import type { Call, Tracer } from '../../terraform/tracer.js';
import type { Settings } from './settings.js';
import type { Listener, Prompter } from './ui-events.js';

/** The ports that any part of the engine may use. None of them can change state or Azure. */
export interface Ports {
  /** The user's command. */
  invocation: Invocation;
  /** tf only reads a plan, as for `tf heal check`, whatever that command would do. */
  onlyLooks?: boolean;
  settings: Settings;
  /** Most specific first. */
  playbooks: Playbook[];
  diagnoses: Diagnosis[];
  states: States;
  backend: BackendReader;
  planning: Planning;
  directory: Directory;
  patching: Patching;
  azure: Azure;
  clock: Clock;
  interrupts: Pick<Interrupts, 'cause' | 'probeOutput' | 'toAbortSignal'>;
  listener: Listener;
  /** Undefined when there is no terminal. */
  prompter: Prompter | undefined;
  journal: Journal;
  notes: Notes;
  secrets: Secrets;
}

/** The ports that change state or Azure. Only the `Writer` is given them. */
export interface WritePorts {
  terraform: {
    /** Fails if anyone has written state since the pull that the draft was made from. */
    pushState(draft: StateDraft): Promise<void>;
    removeFromState(addresses: readonly string[]): Promise<void>;
    /** Installs the modules, and the providers of the lock file. It stops the heal if that fails. */
    install(): Promise<void>;
    apply(saved: SavedPlan, basis: PlanBasis): Promise<Result>;
    /** Runs the user's own command. With `approve`, terraform asks before it applies, and `approve` answers. */
    rerun(basis: PlanBasis, approve?: (printed: Plan | undefined) => Promise<boolean>): Promise<Result>;
  };
  backend: BackendTools['backend'];
  azure: { find(address: string | null): Promise<{ connection: Connection }> };
}

export interface States {
  pullState(): Promise<State>;
  /** A state in the form that may be kept on disk: encrypted, wherever OpenTofu would encrypt it. */
  encrypt(state: State): Promise<Buffer>;
  decrypt(stored: State): Promise<State>;
}

export interface Planning {
  /** Whether tf can save a plan here and read it back. Every repair but a wait needs that. */
  canPlan(getState: () => Promise<State>): Promise<boolean>;
  /** Stops if a second command would not get the same variables, as when a variable file is a pipe. */
  requireRepeatable(): void;
  plan(request: PlanRequest, basis: PlanBasis): Promise<Trial>;
  /** The plan that the user's own `plan -out` has just written, if it wrote one. */
  findOwnPlan(result: Result, request: PlanRequest): Trial | undefined;
  /** Opens the plan file that the user asked to apply. */
  openPlanFile(): Promise<SavedPlan>;
  printPlan(saved: SavedPlan): void;
  /** Writes the plan to `path`, with `review` as its list of repairs. */
  keepPlan(saved: SavedPlan, path: string, review?: string): void;
  /** Removes a plan file. False when there was none. */
  discardPlan(path: string): boolean;
}

/** What the files of the working directory show, without running terraform. */
export interface Directory {
  readonly origin: Origin;
  /** The first call notes the configuration files as they are, for `listEditedFiles`. */
  watchFiles(): void;
  /** The configuration files that were written since the run began. */
  listEditedFiles(): string[];
  /** Reads the modules again after an install, which does not count as an edit. */
  noteInstalled(): void;
  hasLockFile(): boolean;
  readSetup(): Setup;
  isPlanFileOverwritten(): boolean;
  /** The contents of the user's plan file, if there is one that tf can read. */
  readPlanArchive(): PlanArchive | undefined;
  findUnsavedState(): Veto | undefined;
  dependenciesOf(plan: Plan): Dependencies;
  tracerOf(plan: Plan): Tracer;
  /** A file that this function call may read, and that was written during this run. */
  findChangedFile(call: Call): string | undefined;
  /** Names an address's `resource` block. Two calls of one module share their blocks. */
  blockOf(address: string): string;
  findNamesakes(address: string, name: string): string[];
  isDeclared(address: string): boolean;
  /** Whether any resource has `replace_triggered_by`. */
  hasReplaceTriggers(): boolean;
  hasProvisioner(address: string, when: 'create' | 'destroy'): boolean;
  /** Whether a temporary copy of the directory gives the same plan. With `abspath()`, for one, it does not. */
  isTemporaryCopyFaithful(): boolean;
  hasConditions(): boolean;
  /** Whether the configuration may have a value that each apply makes anew, such as `uuid()`. */
  makesNewValues(): boolean;
  mayEncryptState(): boolean;
  /** Whether the configuration has any sensitive value. */
  marksValues(): boolean;
  /** Under Terragrunt, where the variables of this run's plan come from. */
  describeInputs(): PlannedInputs | undefined;
  /** Writes out a command for the user to paste. */
  print(command: Command): string;
}

/** Reads the configuration's source, and edits it in memory. */
export interface Patching {
  readCode(
    plan: Plan | undefined,
  ): Code & { locate(address: string, argument?: string): { file: string; line: number | null } | undefined };
  /** From each list, makes the first patch that can be made. No plan checks the result. */
  sketch(choices: readonly (readonly Patch[])[], saved: SavedPlan | undefined): Sketch;
}

export interface Sketch {
  /** For each list: the patch, or why there is none. */
  results: (Patch | Obstacle | undefined)[];
  diff: string;
}

/** Why a patch cannot be made, as a clause that can follow "because", and what to run in its place. */
export interface Obstacle {
  reason: string;
  commands?: Command[];
}

/** Reads Azure, signed in as the provider of each address is. */
export interface Azure {
  /** `isCertain` is false when the provider block signs in with values that tf cannot resolve. */
  find(address: string | null): Promise<{ isCertain: boolean; namesClient?: boolean }>;
  /** Gives one reader for each identity. A reader remembers its answers, so open new ones for fresh answers. */
  openReaders(limits?: QuestionLimits): (address: string | null) => Promise<AzureReader>;
  subscription(address: string | null): Promise<string | undefined>;
  /** `stored` is the provider as state names it, for a resource whose block is gone. */
  features(plan: Plan, address: string, stored?: string): Features | undefined;
}
