import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { nameOverwritten } from '../engine/approval/rules/adoption-rule.js';
import { afterOf, fits, known, misfits, partOf } from '../engine/approval/rules/values.js';
import type { Outcome } from '../playbook-api/fix.js';
import { parseJson, stringifyJson } from '../support/json.js';
import { escapeRegExp, groupBy, unique } from '../support/values.js';
import type { Dependencies } from '../terraform/dependencies.js';
import {
  actionOf,
  changedAttributes,
  findChange,
  type Plan,
  type ResourceChange,
  holdsMark,
} from '../terraform/plan.js';
import type { SavedPlan } from '../terraform/saved-plan.js';

/** Sets the plan of the edited configuration against that of the configuration as it is. */
export class Comparison {
  constructor(
    private readonly before: Plan,
    private readonly after: Plan,
    private readonly orderOf: (plan: Plan) => Pick<Dependencies, 'mayWaitFor' | 'listCreatedFirst'>,
  ) {}

  /** Why the plan does not show an outcome. */
  findUnmet(outcome: Outcome): string | undefined {
    const { address } = outcome;
    const [old, change] = [findChange(this.before, address), findChange(this.after, address)];
    if (!change) return `${address} would not be planned`;
    const action = actionOf(change);
    if (outcome.becomes === 'unchanged')
      return action === 'no-op' ? undefined : `${address} would still be ${describe(change)}`;
    if (outcome.becomes === 'set') {
      const { argument, value } = outcome;
      if (!fits(known(value), partOf(afterOf(change.change), argument)))
        return `${address} would not get the intended ${argument}`;
      const isSame = old && actionOf(old) === action && listMisfits(old, change).every((name) => name === argument);
      return isSame || action === 'no-op' ? undefined : `${address} would be ${describe(change)}`;
    }
    if (outcome.becomes === 'ordered') {
      const unawaited = outcome.after.find((other) => !this.orderOf(this.after).mayWaitFor(address, other));
      if (unawaited) return `${address} would still not wait for ${unawaited}`;
      if (!old || actionOf(old) !== action) return `${address} would be ${describe(change)}`;
      const names = listMisfits(old, change);
      return names.length ? `${address} would get a different ${names.join(', ')}` : undefined;
    }
    if (!change.change.importing) return `terraform would not import ${address}`;
    if (action === 'no-op') return undefined;
    if (action !== 'update' || !outcome.mayUpdate) return `after the import, ${address} would be ${describe(change)}`;
    const overwritten = nameOverwritten(change, this.after);
    return overwritten.length
      ? `after the import, terraform would overwrite ${overwritten.join(', ')} of ${address}`
      : undefined;
  }

  /** The first difference between the plans that is none of these outcomes. */
  findSideEffect(outcomes: readonly Outcome[]): string | undefined {
    const turned = this.#findTurned();
    if (turned) return `${turned} would inherit create_before_destroy, and could then not be replaced under its name`;
    const expected = groupBy(outcomes, ({ address }) => address);
    const [olds, changes] = [indexChanges(this.before), indexChanges(this.after)];
    for (const key of new Set([...olds.keys(), ...changes.keys()])) {
      const [old, change] = [olds.get(key), changes.get(key)];
      if (!old || !change) return `${key} would ${old ? 'no longer' : 'also'} be planned`;
      if (isSameOrSettled(old, change) || expected.get(key)?.some((outcome) => !this.findUnmet(outcome))) continue;
      if (actionOf(change) === 'no-op') return `it would hide that ${key} is to be ${describe(old)}`;
      const names = actionOf(old) === actionOf(change) ? listMisfits(old, change).join(', ') : '';
      return names ? `${key} would get a different ${names}` : `${key} would be ${describe(change)}`;
    }
    const output = Object.entries(this.before.output_changes ?? {}).find(([name, old]) => {
      const change = this.after.output_changes?.[name];
      return !change || !fits(afterOf(old), afterOf(change), 'unset');
    });
    return output && `the output ${output[0]} would get a different value`;
  }

  /** Terraform passes `create_before_destroy` on to all that a resource waits for. A plan shows that only in a replacement. */
  #findTurned(): string | undefined {
    const had = this.orderOf(this.before).listCreatedFirst();
    const isTurned = ({ address, change }: ResourceChange) =>
      change.actions.join() === 'create,delete' &&
      findChange(this.before, address)?.change.actions.join() === 'delete,create';
    const inheritor = [...this.orderOf(this.after).listCreatedFirst()].find((block) => !had.has(block));
    return inheritor ?? this.after.resource_changes?.find(isTurned)?.address;
  }
}

/** In a temporary copy of the directory, `abspath()` starts with that copy's folder. */
export function withRealPaths({ plan, file }: SavedPlan): Plan {
  const folder = escapeRegExp(JSON.stringify(dirname(file).replaceAll('\\', '/')).slice(1, -1));
  // No proof reads these two, and with them a large plan is longer than a string can be.
  const text = stringifyJson({ ...plan, planned_values: undefined, prior_state: undefined });
  return parseJson(text.replace(new RegExp(`${folder}/\\d+-copy`, 'g'), '')) as Plan;
}

/** A value that was unknown may have become known, and the change that it forced may then have gone. */
function isSameOrSettled(old: ResourceChange, change: ResourceChange): boolean {
  if (listMisfits(old, change).length || !isDeepStrictEqual(old.change.importing, change.change.importing))
    return false;
  const [was, is] = [actionOf(old), actionOf(change)];
  const isLess = (was === 'replace' && is === 'update') || ((was === 'replace' || was === 'update') && is === 'no-op');
  return was === is || (isLess && holdsMark(old.change.after_unknown));
}

const listMisfits = (old: ResourceChange, change: ResourceChange) =>
  misfits(afterOf(old.change), afterOf(change.change), 'unset');

function indexChanges(plan: Plan): Map<string, ResourceChange> {
  const managed = (plan.resource_changes ?? []).filter(({ mode }) => mode === 'managed');
  return new Map(
    managed.map((change) => [change.address + (change.deposed ? ` (deposed ${change.deposed})` : ''), change]),
  );
}

function describe(change: ResourceChange): string {
  const action = actionOf(change);
  const forcing = change.change.replace_paths?.map(([name]) => String(name)) ?? [];
  const names = unique(action === 'update' ? changedAttributes(change) : forcing).join(', ');
  const done = action === 'no-op' ? 'left as it is' : action === 'forget' ? 'forgotten' : `${action}d`;
  return names ? `${done}, for its ${names}` : done;
}
