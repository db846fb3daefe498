import { isDeepStrictEqual } from 'node:util';
import { type Action, ACTION_KINDS, kindOf } from '../../actions/index.js';
import type { ActionKind } from '../../actions/kind.js';
import type { Task } from '../../actions/plan-context.js';
import type { Expectation, Finding, Repair } from '../../playbook-api/index.js';

/** Findings without an address are told apart by their cause. */
export const keyOf = ({ playbook, address, cause }: Finding): string => `${playbook} ${address ?? cause}`;

export const toTasks = (repairs: readonly Repair[]): Task[] =>
  repairs.flatMap((repair) => repair.actions.map((action) => ({ action, repair })));

/** The actions that were agreed to and are not yet done. They outlive a round whose plan fails first. */
export class RepairQueue {
  readonly #expectations: { address: string | null; expectation: Expectation }[] = [];
  readonly #tried = new Set<string>();
  #tasks: Task[] = [];

  get tasks(): readonly Task[] {
    return this.#tasks;
  }

  get expectations(): readonly { address: string | null; expectation: Expectation }[] {
    return this.#expectations;
  }

  get importBlocks(): { address: string; id: string }[] {
    return this.#tasks.flatMap(({ action }) => kindOf(action).inPlan?.importBlock?.(action) ?? []);
  }

  /** The pending tasks whose kind passes the test. */
  where(test: (kind: ActionKind<Action>) => unknown): Task[] {
    return this.#tasks.filter(({ action }) => test(kindOf(action)));
  }

  /** Each kind in its turn, with the tasks that it has when that turn comes. */
  *byKind(phase: ActionKind<Action>['phase']): Generator<[ActionKind<Action>, Task[]]> {
    for (const kind of ACTION_KINDS) {
      const tasks = this.where((own) => own === kind && own.phase === phase);
      if (tasks.length) yield [kind, tasks];
    }
  }

  /** A new repair of a finding takes the place of what is left of an earlier one. */
  agree(repairs: readonly Repair[]): void {
    const renewed = new Set(repairs.map(({ finding }) => keyOf(finding)));
    this.#tasks = [...this.#tasks.filter(({ repair }) => !renewed.has(keyOf(repair.finding))), ...toTasks(repairs)];
    for (const { finding, actions, expect = [] } of repairs) {
      // With nothing to do, the retry itself is its one try.
      if (actions.length === 0) this.#tried.add(keyOf(finding));
      for (const entry of expect.map((expectation) => ({ address: finding.address, expectation }))) {
        if (!this.#expectations.some((known) => isDeepStrictEqual(known, entry))) this.#expectations.push(entry);
      }
    }
  }

  /** Adds a step that an agreed action turns out to need. */
  add(task: Task): void {
    this.#tasks.push(task);
  }

  /** Their findings now count as tried, so that the same error again stops the heal. */
  finish(tasks: readonly Task[]): void {
    const pending = new Set(this.#tasks);
    for (const task of tasks) if (pending.has(task)) this.#tried.add(keyOf(task.repair.finding));
    this.drop(tasks);
  }

  drop(tasks: readonly Task[]): void {
    const gone = new Set(tasks);
    this.#tasks = this.#tasks.filter((task) => !gone.has(task));
  }

  hasTried(finding: Finding): boolean {
    return this.#tried.has(keyOf(finding));
  }
}
