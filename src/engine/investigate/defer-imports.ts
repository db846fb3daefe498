// An import comes first in an apply, and the create that it replaces may come last. Where that order could change how
// the apply ends, tf does not import ahead. The repair becomes a warning, and waits for the create's own error.
import { kindOf } from '../../actions/index.js';
import { isWithin } from '../../azure/ids.js';
import { type Repair, type Verdict, warn } from '../../playbook-api/index.js';
import { asRecord } from '../../providers/values.js';
import { withoutKeys } from '../../support/address.js';
import { asString } from '../../support/values.js';
import { actionOf, effectiveChanges, findAction, findChange, holdsMark, isDestructive } from '../../terraform/plan.js';
import type { Plan, ResourceChange } from '../../terraform/plan.js';
import { nameOverwritten } from '../approval/rules/adoption-rule.js';
import type { Run } from '../run/run.js';
import { importBlocksOf } from './ask-playbooks.js';

interface Case {
  run: Run;
  repair: Repair;
  address: string;
  /** The latest plan, which may have the import already. */
  plan: Plan;
  /** The plans before it, and the approved one. */
  earlier: Plan[];
  /** The changes in the latest plan that the resource waits for. */
  pending: ResourceChange[];
  /** Terraform could not make the plan with the import, which some of the doubts need. */
  hasPlanFailed: boolean;
  dependsOn(this: void, dependant: string, address: string): boolean;
}

/** Each gives a reason not to import ahead, if it finds one. */
const DOUBTS: ((found: Case) => string | undefined)[] = [
  // An id does not show all that goes with an object: a managed application takes its whole group along.
  function isDeletedFirst({ repair, plan, pending }) {
    const targets = repair.actions.flatMap((action) => kindOf(action).target?.(action) ?? []);
    const isDelete = (one: ResourceChange) => isDestructive(one) && !one.change.importing;
    const holds = ({ change }: ResourceChange) => {
      const id = asString(change.before?.id);
      return id && targets.some((target) => isWithin(target, id));
    };
    const holder = pending.find(isDelete) ?? effectiveChanges(plan).filter(isDelete).find(holds);
    return holder && `The plan deletes ${holder.address}, which may delete this object too.`;
  },

  function followsScript({ run: { directory }, pending }) {
    const script = pending.find(
      ({ address }) => directory.hasProvisioner(address, 'create') || directory.hasProvisioner(address, 'destroy'),
    );
    return script && `A provisioner of ${script.address} runs first, and may remove it.`;
  },

  // Terraform passes over an import block for an address that state holds, even if its refresh then drops that.
  function isStillInState({ address, plan, earlier }) {
    const drift = [plan, ...earlier].flatMap(({ resource_drift: changes = [] }) => changes);
    const isDropped = drift.some((change) => change.address === address && isDestructive(change));
    return isDropped && !findChange(plan, address)?.change.importing
      ? 'State still has an older object at this address.'
      : undefined;
  },

  // A reviewer can approve an overwrite, and a lost value is sure to be one.
  function onlySeemsToDiffer({ run, repair, address, plan, pending }) {
    const imported = findChange(plan, address);
    if (!imported?.change.importing || pending.length === 0) return undefined;
    const isOverwriteOpen = actionOf(imported) === 'update' && !run.listsRepairs && !repair.ownership?.lost?.length;
    const replacing = imported.change.replace_paths?.map(([name]) => String(name)) ?? [];
    const names = isOverwriteOpen ? nameOverwritten(imported, plan).map((path) => path.split('.')[0] ?? '') : replacing;
    const isUnknown = (name: string) => holdsMark(asRecord(imported.change.after_unknown)[name]);
    return names.length && names.every(isUnknown)
      ? `The value of ${names[0]} is known only during the apply.`
      : undefined;
  },

  // Terraform puts off a read only for a change in what it depends on directly, and an import is no such change.
  function hastensRead({ address, plan, earlier, pending, dependsOn }) {
    const isRead = (change: ResourceChange | undefined) => change && actionOf(change) === 'read';
    const putOff = pending.length ? earlier.flatMap(({ resource_changes: all = [] }) => all.filter(isRead)) : [];
    const early = putOff.find((read) => !isRead(findChange(plan, read.address)) && dependsOn(read.address, address));
    return early && `${early.address} would be read before ${pending[0]?.address} has changed.`;
  },

  // A replacement that follows from the object's unknown id drops out of the plan once that id is known.
  function skipsScript({ run: { directory }, address, plan, earlier, dependsOn }) {
    const skipped = earlier
      .flatMap(effectiveChanges)
      .filter((change) => actionOf(change) === 'replace' && findAction(plan, change.address) === 'no-op')
      .find((change) => dependsOn(change.address, address) && directory.hasProvisioner(change.address, 'create'));
    return skipped && `${skipped.address} would no longer be replaced, and so its provisioner would not run.`;
  },

  function cannotBeJudged({ run: { directory }, address, plan, pending, hasPlanFailed, dependsOn }) {
    const mayDropOut = (change: ResourceChange) =>
      actionOf(change) === 'replace' &&
      dependsOn(change.address, address) &&
      directory.hasProvisioner(change.address, 'create');
    const isOrderAtStake = hasPlanFailed && (pending.length > 0 || effectiveChanges(plan).some(mayDropOut));
    return isOrderAtStake ? 'Terraform could not plan its import.' : undefined;
  },

  function isListedAsConditional({ run: { approval }, address, repair }) {
    const entries = approval.review?.repairs.filter(
      (one) => one.address === address && one.playbook === repair.finding.playbook,
    );
    return entries?.length && entries.every(({ isConditional }) => isConditional)
      ? 'The reviewed plan allows this import only after the create has failed.'
      : undefined;
  },
];

/** `plans` are those of the look so far, the latest last. */
export function deferUnsureImports(
  run: Run,
  verdicts: readonly Verdict[],
  plans: readonly Plan[],
  { hasPlanFailed = false } = {},
): Verdict[] {
  const approved = run.approval.plan ?? {};
  const isAhead = (verdict: Verdict): verdict is Repair =>
    importBlocksOf(verdict).some(({ address }) => !findChange(approved, address)?.change.importing) &&
    !verdict.finding.diagnostic;
  const plan = plans.at(-1);
  if (!plan || !verdicts.some(isAhead)) return [...verdicts];

  const dependencies = run.directory.dependenciesOf(plan);
  const dependsOn = (dependant: string, address: string) =>
    dependencies.blocksBehind(dependant).has(withoutKeys(address));
  const toImport = new Set(verdicts.flatMap(importBlocksOf).map(({ address }) => address));
  const changes = effectiveChanges(plan).filter(
    (change) => actionOf(change) !== 'no-op' && !(actionOf(change) === 'create' && toImport.has(change.address)),
  );
  const defer = (verdict: Verdict, findDoubt: (repair: Repair, address: string) => string | undefined): Verdict => {
    const doubt = isAhead(verdict) && findDoubt(verdict, verdict.finding.address ?? '');
    if (!doubt) return verdict;
    const { finding, evidence, ownership } = verdict;
    const reason = `${doubt} So tf imports it only if the apply finds that it already exists.`;
    return { ...warn(finding, reason, evidence), ownership, reviewable: verdict };
  };

  const judged = verdicts.map((verdict) =>
    defer(verdict, (repair, address) => {
      const needs = dependencies.blocksBehind(address);
      const pending = changes.filter((change) => needs.has(withoutKeys(change.address)));
      const found = {
        run,
        repair,
        address,
        plan,
        earlier: [approved, ...plans.slice(0, -1)],
        pending,
        hasPlanFailed,
        dependsOn,
      };
      return DOUBTS.map((doubt) => doubt(found)).find(Boolean);
    }),
  );
  const deferred = judged.flatMap(
    ({ kind, ownership, finding }) => (kind === 'warning' && ownership && finding.address) || [],
  );
  return judged.map((verdict) =>
    defer(verdict, (_, address) => {
      const parent = deferred.find((one) => dependsOn(address, one));
      return parent && `It depends on ${parent}, which is not imported before the apply either.`;
    }),
  );
}
