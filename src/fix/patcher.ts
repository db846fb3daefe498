import { listDifferences } from '../engine/approval/rules/differences.js';
import { isEmpty } from '../engine/approval/rules/values.js';
import type { Obstacle, Patching, Sketch } from '../engine/ports/ports.js';
import type { Edit, Patch } from '../playbook-api/fix.js';
import { parseAddress, withoutKeys } from '../support/address.js';
import { messageOf } from '../support/errors.js';
import type { Origin } from '../terraform/origin.js';
import { effectiveChanges, type Plan } from '../terraform/plan.js';
import type { SavedPlan } from '../terraform/saved-plan.js';
import type { Sources } from '../terraform/sources.js';
import { CannotEdit, cannotEdit } from './cannot-edit.js';
import { SourceCode } from './code.js';
import { type Diff, toDiff, toPreview } from './diff.js';
import { Draft, Originals } from './draft.js';
import { makeEdit } from './edits/index.js';
import { Hidden } from './hidden.js';
import { findFarSetter, findRemoval, findSetter } from './removal.js';

/** Turns patches into edited text, in memory. */
export class Patcher implements Patching {
  readonly #originals: Originals;
  readonly #hidden = new Map<SavedPlan | undefined, Hidden>();
  readonly #removals = new Map<string, string | undefined>();

  constructor(
    private readonly sources: Sources,
    private readonly origin: Origin,
  ) {
    this.#originals = new Originals(sources);
  }

  begin(): Draft {
    return new Draft(this.#originals);
  }

  readCode(plan: Plan | undefined): SourceCode {
    return new SourceCode(this.begin(), plan);
  }

  /** A new draft with the patch in it, or why there can be none. */
  add(patch: Patch, start: Draft, saved: SavedPlan | undefined): Draft | Obstacle {
    const draft = start.fork();
    try {
      for (const edit of patch.edits) {
        makeEdit(edit, draft, saved?.plan);
        if (edit.kind === 'ignore-changes') this.#requireNeverSet(edit, saved?.plan);
      }
      if (this.#hiddenIn(saved).isIn(draft.added.slice(start.added.length).join('\n')))
        cannotEdit('it would write a sensitive value into the code');
      const removal = this.#findRemoval(patch.assumesNeverSet ?? []);
      return removal ? { reason: removal } : draft;
    } catch (error) {
      if (error instanceof CannotEdit) return { reason: error.message, commands: error.commands };
      return { reason: `tf failed to make the edit: ${messageOf(error)}` };
    }
  }

  sketch(choices: readonly (readonly Patch[])[], saved: SavedPlan | undefined): Sketch {
    let draft = this.begin();
    const results = choices.map((patches) => {
      let first: Obstacle | undefined;
      for (const patch of patches) {
        const next = this.add(patch, draft, saved);
        if (next instanceof Draft) {
          draft = next;
          return patch;
        }
        first ??= next;
      }
      return first;
    });
    return { results, diff: draft.changes.length ? toPreview(draft, this.#hiddenIn(saved)) : '' };
  }

  toDiff(draft: Draft, saved: SavedPlan | undefined): Diff {
    return toDiff(draft, this.#hiddenIn(saved));
  }

  /** Whichever playbook asks, `ignore_changes` covers only what the code leaves to Azure. */
  #requireNeverSet({ address, path }: Edit & { kind: 'ignore-changes' }, plan: Plan | undefined): void {
    const differences = effectiveChanges(plan ?? cannotEdit('this run made no plan'))
      .filter((change) => withoutKeys(change.address) === withoutKeys(address))
      .flatMap(listDifferences)
      .filter((difference) => path.every((step, index) => (difference.path[index] ?? step) === step));
    const name = String(path.findLast((step) => typeof step === 'string'));
    if (differences.some(({ after }) => after.unknown === true || !isEmpty(after.value)))
      cannotEdit(`the code gives ${name} a new value, and ignoring that would hide a real change`);
    const { modules } = parseAddress(address);
    const isKey = path.slice(-2).filter((step) => typeof step === 'string').length === 2;
    const setter =
      findSetter(this.begin(), modules, name) ?? (isKey ? findFarSetter(this.begin(), modules, name) : undefined);
    if (setter) cannotEdit(`${setter} sets something named ${name}, and ignoring it could hide a real change`);
  }

  #findRemoval(names: readonly string[]): string | undefined {
    const key = JSON.stringify(names);
    if (names.length && !this.#removals.has(key))
      this.#removals.set(key, findRemoval(this.begin(), this.origin, names));
    const removal = this.#removals.get(key);
    return (
      removal &&
      `${removal}, so the difference may be intended. If it comes back in a run that tf heals, pass that run to --from`
    );
  }

  #hiddenIn(saved: SavedPlan | undefined): Hidden {
    const hidden = this.#hidden.get(saved) ?? new Hidden(this.sources, saved);
    this.#hidden.set(saved, hidden);
    return hidden;
  }
}
