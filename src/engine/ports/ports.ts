// All that the engine knows of the world. src/cli/healing.ts gives it the real things, and the unit tests give fakes.
import type { BackendTools } from '../../actions/kind.js';
import type { Connection } from '../../azure/connection.js';
import type { AzureReader } from '../../azure/reader.js';
import type { Veto } from '../../errors/vetoes.js';
import type { Journal } from '../../journal/journal.js';
import type { Notes } from '../../journal/notes.js';
import type { BackendReader, Code, Diagnosis, Patch, Playbook, Repair } from '../../playbook-api/index.js';
import type { Clock } from '../../support/clock.js';
import type { Secrets } from '../../support/secrets.js';
import type { Command } from '../../support/shell.js';
import type { Dependencies } from '../../terraform/dependencies.js';
import type { InterruptCause } from '../../terraform/interrupts.js';
import type { Invocation } from '../../terraform/invocation.js';
import type { Origin } from '../../terraform/origin.js';
import type { PlanArchive } from '../../terraform/plan-archive.js';
import type { Plan } from '../../terraform/plan.js';
import type { Result } from '../../terraform/result.js';
import type { PlanBasis, PlanRequest, SavedPlan, Trial } from '../../terraform/saved-plan.js';
import type { State, StateDraft } from '../../terraform/state.js';
import type { Call, Tracer } from '../../terraform/tracer.js';
import type { Listener, Prompter } from './ui-events.js';
import type { Settings } from './settings.js';

export interface Ports {
  /** The user's command. */
  invocation: Invocation;
  settings: Settings;
  /** Most specific first. */
  playbooks: Playbook[];
  diagnoses: Diagnosis[];
  states: States;
  backend: BackendReader & BackendTools['backend'];
  planning: Planning;
  applying: Applying;
  directory: Directory;
  patching: Patching;
  azure: Azure;
  clock: Clock;
  interrupts: InterruptSource;
  listener: Listener;
  /** Absent when there is no terminal. */
  prompter: Prompter | undefined;
  journal: Journal;
  notes: Notes;
  secrets: Secrets;
  /** Present when the run changes nothing, and lists its repairs in a plan file instead. */
  forReview?: ForReview;
}

export interface ForReview {
  file: string;
  /** For a second gate: what the apply that stopped hands on. */
  after?: {
    basis: Pick<PlanBasis, 'approved' | 'replacements'>;
    /** The repairs that it proposed and did not finish. */
    repairs: Repair[];
    /** Its repairs of failed updates and half-made objects, which no plan shows, each with what `--heal-finish` would name. */
    unfinished: Map<Repair, string[]>;
    /** The addresses whose failed update this plan would not send again. */
    listLostUpdates(plan: Plan): string[];
  };
}

export interface States {
  pullState(): Promise<State>;
  /** Fails if anyone has written since the pull that the draft was made from. */
  pushState(draft: StateDraft): Promise<void>;
  removeFromState(addresses: readonly string[]): Promise<void>;
  /** The form in which a state may be kept on disk: encrypted, wherever OpenTofu would encrypt it. */
  encrypt(state: State): Promise<Buffer>;
  decrypt(stored: State): Promise<State>;
}

export interface Planning {
  /** Whether tf can save a plan here and read it back, which all but waiting needs. */
  canPlan(getState: () => Promise<State>): Promise<boolean>;
  plan(request: PlanRequest, basis: PlanBasis): Promise<Trial>;
  /** The plan that the user's own `plan -out` has just written, if it did. */
  findOwnPlan(result: Result, request: PlanRequest): Trial | undefined;
  /** The plan file that the user asked to apply. */
  openPlanFile(): Promise<SavedPlan>;
  printPlan(saved: SavedPlan): void;
  /** `review` is added to the file as its list of repairs. */
  keepPlan(saved: SavedPlan, path: string, review?: string): void;
  /** Removes a plan file that a later job must not find. False when there is none. */
  discardPlan(path: string): boolean;
}

export interface Applying {
  /** Installs the modules, and the providers of the lock file. It stops if that fails. */
  install(): Promise<void>;
  apply(saved: SavedPlan, basis: PlanBasis): Promise<Result>;
  /** Stops where a second run would not get the same variables. */
  requireRepeatable(): void;
  /** The user's own command. With `approve`, terraform asks before it applies, and that function answers. */
  rerun(basis: PlanBasis, approve?: (printed: Plan | undefined) => Promise<boolean>): Promise<Result>;
}

export interface Directory {
  readonly origin: Origin;
  /** The first call notes the configuration as it is. */
  watchFiles(): void;
  /** The configuration files that were written since the run began. */
  listEditedFiles(): string[];
  /** Reads the modules again, and does not take what was installed for an edit. */
  noteInstalled(): void;
  hasLockFile(): boolean;
  isPlanFileOverwritten(): boolean;
  /** What the user's plan file holds, if there is one that tf can read. */
  readPlanArchive(): PlanArchive | undefined;
  findUnsavedState(): Veto | undefined;
  dependenciesOf(plan: Plan): Dependencies;
  tracerOf(plan: Plan): Tracer;
  /** A file that this call may read, and that was written during this run. */
  findChangedFile(call: Call): string | undefined;
  /** The same for two addresses when one override would reach both. */
  blockOf(address: string): string;
  findNamesakes(address: string, name: string): string[];
  isDeclared(address: string): boolean;
  hasProvisioner(address: string, when: 'create' | 'destroy'): boolean;
  isTemporaryCopyFaithful(): boolean;
  hasConditions(): boolean;
  /** Whether the configuration may have a value that each apply makes anew, such as `uuid()`. */
  makesNewValues(): boolean;
  mayEncryptState(): boolean;
  /** Whether the configuration has any sensitive value. */
  marksValues(): boolean;
  /** A command for the user to paste. */
  print(command: Command): string;
}

/** The configuration's source, and edits of it in memory. */
export interface Patching {
  readCode(
    plan: Plan | undefined,
  ): Code & { locate(address: string, argument?: string): { file: string; line: number | null } | undefined };
  /** Writes the first patch of each list that can be written, and proves nothing. */
  sketch(choices: readonly (readonly Patch[])[], saved: SavedPlan | undefined): Sketch;
}

export interface Sketch {
  /** For each list: the patch, or why there is none. */
  results: (Patch | Obstacle | undefined)[];
  diff: string;
}

/** Why a patch cannot be written, as a clause that can follow "because", and what to run in its place. */
export interface Obstacle {
  reason: string;
  commands?: Command[];
}

/** Signed in as the provider of each address is. */
export interface Azure {
  /** `isCertain` is false when the provider block signs in with values that tf cannot resolve. */
  find(address: string | null): Promise<{ connection: Connection; isCertain: boolean }>;
  /** A reader remembers its answers, and is the same one for as long as `version` is. */
  reader(address: string | null, version: number): Promise<AzureReader>;
  subscription(address: string | null): Promise<string | undefined>;
}

export interface InterruptSource {
  readonly cause: InterruptCause | undefined;
  /** Resolves once a reader of the output that has gone away has been noticed. */
  probeOutput(): Promise<void>;
  toAbortSignal(): AbortSignal;
}
