import { isDeepStrictEqual } from 'node:util';
import { type Action, ACTION_KINDS, kindOf } from '../../actions/index.js';
import type { ActionKind } from '../../actions/kind.js';
import type { Task } from '../../actions/plan-context.js';
import type { Expectation, Finding, Repair } from '../../playbook-api/index.js';

/** Identifies a finding across attempts. Findings without an address are told apart by their cause. */
export const keyOf = ({ playbook, address, cause }: Finding): string => `${playbook} ${address ?? cause}`;

export const toTasks = (repairs: readonly Repair[]): Task[] =>
  repairs.flatMap((repair) => repair.actions.map((action) => ({ action, repair })));

export type TasksOfKind = [ActionKind<Action>, Task[]];

/** The actions that were agreed to and are not yet done. They stay queued if the next attempt fails before their turn. */
export class RepairQueue {
  readonly #expectations: { address: string | null; expectation: Expectation }[] = [];
  readonly #tried = new Set<string>();
  #tasks: Task[] = [];

  get tasks(): readonly Task[] {
    return this.#tasks;
  }

  /** What Azure must show once the agreed repairs have worked. */
  get expectations(): readonly { address: string | null; expectation: Expectation }[] {
    return this.#expectations;
  }

  get importBlocks(): { address: string; id: string }[] {
    return this.#tasks.flatMap(({ action }) => kindOf(action).inPlan?.importBlock?.(action) ?? []);
  }

  /** The tasks whose kind of action passes the test. */
  where(test: (kind: ActionKind<Action>) => unknown): Task[] {
    return this.#tasks.filter(({ action }) => test(kindOf(action)));
  }

  /** Each kind of action of this phase, in order, with the tasks that it has when its turn comes. */
  *byKind(phase: ActionKind<Action>['phase']): Generator<TasksOfKind> {
    for (const kind of ACTION_KINDS) {
      const tasks = this.where((own) => own === kind && own.phase === phase);
      if (tasks.length) yield [kind, tasks];
    }
  }

  /** Queues agreed repairs. Each replaces what is left of an earlier repair of the same finding. */
  agree(repairs: readonly Repair[]): void {
    const renewed = new Set(repairs.map(({ finding }) => keyOf(finding)));
    this.#tasks = [...this.#tasks.filter(({ repair }) => !renewed.has(keyOf(repair.finding))), ...toTasks(repairs)];
    for (const { finding, actions, expect = [] } of repairs) {
      // A repair without actions only asks for a retry, and it gets one.
      if (actions.length === 0) this.#tried.add(keyOf(finding));
      for (const entry of expect.map((expectation) => ({ address: finding.address, expectation }))) {
        if (!this.#expectations.some((known) => isDeepStrictEqual(known, entry))) this.#expectations.push(entry);
      }
    }
  }

  /** Queues an action that an agreed repair turns out to need. */
  add(task: Task): void {
    this.#tasks.push(task);
  }

  /** Removes the tasks, and counts their findings as tried. If the same error comes back, the heal stops. */
  finish(tasks: readonly Task[]): void {
    const pending = new Set(this.#tasks);
    for (const task of tasks) if (pending.has(task)) this.#tried.add(keyOf(task.repair.finding));
    this.drop(tasks);
  }

  /** Removes the tasks, and leaves their findings open to another repair. */
  drop(tasks: readonly Task[]): void {
    const gone = new Set(tasks);
    this.#tasks = this.#tasks.filter((task) => !gone.has(task));
  }

  hasTried(finding: Finding): boolean {
    return this.#tried.has(keyOf(finding));
  }
}
