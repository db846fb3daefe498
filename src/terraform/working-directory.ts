import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import type { Veto } from '../errors/vetoes.js';
import { parseAddress } from '../support/address.js';
import type { Command } from '../support/shell.js';
import { findChangedFile } from './changed-files.js';
import type { Client } from './client.js';
import { Dependencies } from './dependencies.js';
import { mayEncryptState } from './encryption.js';
import { isTemporaryCopyFaithful } from './temporary-copy.js';
import { findNamesakes } from './namesakes.js';
import type { Origin } from './origin.js';
import { type PlanArchive, readPlanArchive } from './plan-archive.js';
import type { Plan } from './plan.js';
import { printCommand } from './printed-command.js';
import { readSetup, type Setup } from './setup.js';
import type { Sources } from './sources.js';
import {
  describeInputs,
  describeTerragruntRun,
  type PlannedInputs,
  readPlannedInputs,
  type TerragruntRun,
} from './terragrunt/inputs.js';
import { type Call, Tracer } from './tracer.js';
import { findUnit } from './unit.js';
import { findUnsavedState } from './unsaved-state.js';

/** What the files of the user's directory tell, without running terraform. */
export class WorkingDirectory {
  readonly origin: Origin;
  readonly #terragrunt: TerragruntRun | undefined;
  readonly #dependencies = new WeakMap<Plan, Dependencies>();
  readonly #tracers = new WeakMap<Plan, Tracer>();
  #planArchive: PlanArchive | null | undefined;
  #writtenAt = new Map<string, number>();
  #watchedSince = 0;

  constructor(
    private readonly client: Pick<Client, 'binary' | 'invocation' | 'origin'>,
    private readonly sources: Sources,
    private readonly scopes?: readonly string[],
  ) {
    this.origin = client.origin;
    const unit = findUnit(client.invocation.line.directory, client.invocation.env);
    this.#terragrunt = unit?.isTerragrunt ? describeTerragruntRun(unit) : undefined;
  }

  watchFiles(): void {
    if (this.#watchedSince) return;
    this.#watchedSince = Date.now();
    this.#writtenAt = this.sources.modificationTimes();
  }

  listEditedFiles(): string[] {
    const now = this.sources.modificationTimes();
    // A time in the future comes from another machine's clock, not from an edit.
    const isBeforeWatching = (time = 0) => time > performance.timeOrigin && time <= this.#watchedSince + 1;
    return [...new Set([...now.keys(), ...this.#writtenAt.keys()])]
      .filter((path) => now.get(path) !== this.#writtenAt.get(path) || isBeforeWatching(now.get(path)))
      .map((path) => relative(this.client.invocation.line.directory, path));
  }

  noteInstalled(): void {
    const listed = this.sources.modificationTimes();
    this.sources.reload();
    const installed = join(this.client.invocation.line.dataDirectory, 'modules', sep);
    for (const [path, time] of this.sources.modificationTimes()) {
      if (!listed.has(path) || path.startsWith(installed)) this.#writtenAt.set(path, time);
    }
  }

  hasLockFile(): boolean {
    return existsSync(resolve(this.client.invocation.line.directory, '.terraform.lock.hcl'));
  }

  readSetup(): Setup {
    return readSetup(this.sources);
  }

  isPlanFileOverwritten(): boolean {
    // A plan that was moved here keeps its old modification time, but not its old change time.
    const { ctimeMs } = statSync(this.#planPath);
    return ctimeMs > performance.timeOrigin && ctimeMs <= Date.now() + 1;
  }

  readPlanArchive(): PlanArchive | undefined {
    try {
      this.#planArchive ??= this.client.invocation.planFile ? readPlanArchive(readFileSync(this.#planPath)) : null;
    } catch {
      this.#planArchive = null;
    }
    return this.#planArchive ?? undefined;
  }

  findUnsavedState(): Veto | undefined {
    return findUnsavedState(this.client.invocation);
  }

  dependenciesOf(plan: Plan): Dependencies {
    const dependencies = this.#dependencies.get(plan) ?? new Dependencies(plan, this.sources);
    this.#dependencies.set(plan, dependencies);
    return dependencies;
  }

  tracerOf(plan: Plan): Tracer {
    const tracer = this.#tracers.get(plan) ?? new Tracer(this.sources, plan.variables);
    this.#tracers.set(plan, tracer);
    return tracer;
  }

  findChangedFile(call: Call): string | undefined {
    const path = findChangedFile(call);
    return path && (relative(this.client.invocation.line.directory, path) || '.');
  }

  blockOf(address: string): string {
    const { type, name } = parseAddress(address);
    return `${this.sources.folderOf(address)} ${type}.${name}`;
  }

  findNamesakes(address: string, name: string): string[] {
    return findNamesakes(this.sources, address, name);
  }

  isDeclared(address: string): boolean {
    return this.sources.declarationsOf(address).length > 0;
  }

  hasProvisioner(address: string, when: 'create' | 'destroy'): boolean {
    return this.sources.hasProvisioner(address, when);
  }

  isTemporaryCopyFaithful(): boolean {
    return isTemporaryCopyFaithful(this.sources);
  }

  hasConditions(): boolean {
    return this.sources.mentions(/\b(?:pre|post)condition\b|\b(?:assert|validation)\b/);
  }

  makesNewValues(): boolean {
    return this.sources.mentions(/(?:uuid|bcrypt|timestamp)\s*\(|\bephemeral\b/);
  }

  hasReplaceTriggers(): boolean {
    return this.sources.mentions(/\breplace_triggered_by\b/);
  }

  mayEncryptState(): boolean {
    return mayEncryptState(this.sources);
  }

  marksValues(): boolean {
    return this.sources.marksValues();
  }

  describeInputs(): PlannedInputs | undefined {
    const { invocation } = this.client;
    // A follow-up plan has the variables of the plan that was being applied.
    if (invocation.planFile) return readPlannedInputs(this.readPlanArchive()?.review);
    const ephemeral = this.sources.ephemeralVariables();
    const kept = this.#variables.filter((name) => !ephemeral.includes(name));
    return this.#terragrunt && describeInputs(kept, invocation, this.#terragrunt);
  }

  print(command: Command): string {
    const { binary, invocation, origin } = this.client;
    return printCommand(command, {
      binary,
      invocation,
      origin,
      variables: this.#variables,
      terragrunt: this.#terragrunt,
      scopes: this.scopes,
      saved: this.readPlanArchive(),
      mayEncryptState: () => this.mayEncryptState(),
    });
  }

  get #variables(): string[] {
    return this.sources.blocks('', 'variable').flatMap(({ labels }) => labels);
  }

  get #planPath(): string {
    const { line, planFile = '' } = this.client.invocation;
    return resolve(line.directory, planFile);
  }
}
