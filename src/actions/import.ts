import { z } from 'zod';
import { isResourceId, toArmId } from '../azure/ids.js';
import { mentions } from '../errors/diagnostic.js';
import { repair } from '../playbook-api/playbook.js';
import { adapterOf, isLocal, unreadOnImport } from '../providers/adapters.js';
import { asRecord } from '../providers/values.js';
import { parseAddress } from '../support/address.js';
import { Stop } from '../support/stop.js';
import { actionOf, changedAttributes, findChange, holdsMark, isDestructive, type Plan } from '../terraform/plan.js';
import type { PlanRequest, SavedPlan } from '../terraform/saved-plan.js';
import type { Action } from './index.js';
import type { ActionKind } from './kind.js';
import type { PatchState } from './patch-state.js';
import { firstIdOf, text } from './shared.js';
import type { Task, PlanContext } from './plan-context.js';

const MAKE_IT_MATCH = 'Make the configuration match the existing object, or give the new one another name.';

/** Import, through a plan that must not replace the object. */
export interface Import {
  kind: 'import';
  address: string;
  id: string;
  /**
   * Attributes that the provider neither reads nor updates, beside those that tf knows of. State gets their configured
   * values.
   */
  settle?: string[];
  /** What to propose when terraform cannot import the object, or would replace it. */
  otherwise?: { actions: Action[]; warning: string };
}

/** As a rule it is an import block in the plan, so that state is untouched until the apply. */
export const importObject: ActionKind<Import> = {
  name: 'import',
  schema: z.object({ kind: z.literal('import'), address: text, id: text }),
  risk: 'state',
  phase: 'in-plan',
  describe: ({ address, id }) => `Import ${id} as ${address}`,
  describeUndo: ({ address }) => `Remove ${address} from state, and leave it in Azure`,
  commands: (action) => (isPlainImport(action) ? [['terraform', 'import', action.address, action.id]] : []),
  undoCommands: ({ address }) => [['terraform', 'state', 'rm', address]],
  target: (action) => toArmId(firstIdOf(action)),
  // Terraform would import one object to two addresses without complaint, and either could then destroy it.
  claim({ address, id }) {
    const { type } = parseAddress(address);
    const object = toArmId(id).toLowerCase();
    // Any provider can write an ARM resource. An association has its parent's id, and PIM's two families share theirs.
    return isResourceId(object) && !type.endsWith('_association') ? object : `${type} ${object}`;
  },
  isDueWith: ({ address }, plan) => Boolean(findChange(plan, address)?.change.importing),
  describeAftermath(action, plan) {
    const { address } = action;
    const change = plan && findChange(plan, address);
    const names =
      change && actionOf(change) === 'update'
        ? changedAttributes(change).filter((name) => !isLocal(change.type, name))
        : [];
    if (!plan || names.length === 0 || listSettled(action, plan).length) return undefined;
    return `tf cannot undo the update of ${names.join(', ')} of ${address} in Azure.`;
  },
  inState: {
    staysOnStop: true,
    edit({ address }, draft, source) {
      if (!source || !draft.copyFrom(source, address)) throw new Error(`terraform did not import ${address}`);
      return [];
    },
    hasLanded: ({ address }, state) => state.get(address) !== undefined,
    objectId: ({ id }) => toArmId(id),
    undo(_, { draft, address }) {
      draft.remove(address);
      return 'undone';
    },
  },
  inPlan: {
    needsNewPlan: true,
    importBlock: ({ address, id }) => ({ address, id }),
    preview(action, plan) {
      const obstacle = action.otherwise ? undefined : findObstacle({ action }, plan);
      const refusal = obstacle ? { reason: `${obstacle}.`, next: MAKE_IT_MATCH } : undefined;
      return { refusal, isSettled: listSettled(action, plan).length > 0 };
    },
    prepare: pushAhead,
    accept,
    revise: pushWhereUpdateIsNeedless,
  },
};

/**
 * Whether `terraform import` does all that tf would. It has no fallback and settles no value, and the update that
 * follows it would fail, or with azapi strip a property that no plan shows.
 */
const isPlainImport = ({ address, settle = [], otherwise }: Import): boolean =>
  !otherwise && settle.length === 0 && !adapterOf(parseAddress(address).type)?.sendsStateValues;

/**
 * Two kinds of import are copied into state before the apply, and are not left to an import block in it. One is any
 * import where a temporary copy's plan must not be applied. The other is an import that lacks values which the provider
 * never reads: its update would seem to overwrite something, until tf sets those values in state.
 */
async function pushAhead(tasks: Task<Import>[], context: PlanContext): Promise<void> {
  const isFaithful = context.isTemporaryCopyFaithful();
  const approved = context.approvedPlan() ?? {};
  // A reviewer who has seen the import's update has approved it.
  const mayMislead = ({ action: { address } }: Task<Import>) =>
    adapterOf(parseAddress(address).type)?.listSideEffects && !findChange(approved, address)?.change.importing;
  if (isFaithful && !tasks.some(mayMislead)) return;
  const preview = await context.planWithRepairs(
    isFaithful ? {} : { targets: tasks.map(({ action }) => action.address) },
  );
  const { plan } = preview;
  const settled = listImports(context).filter(({ action }) => listSettled(action, plan).length);
  const pushed = isFaithful
    ? settled.filter((task) => mayMislead(task) && listSideEffects(task.action, plan).length)
    : listImports(context);
  if (pushed.length === 0) return;
  const changes = plan.resource_changes?.map((one) =>
    settled.some(({ action }) => action.address === one.address)
      ? { ...one, change: { ...one.change, actions: ['no-op'] } }
      : one,
  );
  const addresses = pushed.map(({ action }) => action.address);
  await context.checkAt({ ...preview, plan: { ...plan, resource_changes: changes } }, addresses);
  await context.editState([...pushed, ...pushed.flatMap((task) => listPatches(task, plan))], preview);
}

async function accept(tasks: Task<Import>[], context: PlanContext, request: PlanRequest): Promise<boolean> {
  const { errors } = (await context.tryPlan(request)).result;
  const unreadable = tasks.filter(({ action }) =>
    errors.some((error) => mentions(error, 'Cannot import non-existent') && mentions(error, `"${action.address}"`)),
  );
  if (unreadable.length) return fallBack(unreadable, context, () => 'The provider cannot read it');

  const { plan } = await context.plan(request);
  const blocked = tasks.filter((task) => findObstacle(task, plan));
  if (blocked.length) return fallBack(blocked, context, (task) => findObstacle(task, plan));

  const approved = context.approvedPlan();
  for (const task of tasks) {
    const { address } = task.action;
    if (approved && findChange(approved, address)?.change.importing) continue;
    // A playbook from the repository is not taken at its word that the object is this run's own.
    const isOwn = !task.repair.adopts && context.isBuiltIn(task.repair.finding.playbook);
    const { isByThisIdentity, lost = [] } = task.repair.ownership ?? {};
    const origin = { isOwn, isByThisIdentity, losesValue: isByThisIdentity && lost.length > 0 };
    context.record([{ kind: 'import-planned', address, ...origin, patches: listSettled(task.action, plan) }]);
  }
  return true;
}

async function pushWhereUpdateIsNeedless(
  tasks: Task<Import>[],
  context: PlanContext,
  whole: SavedPlan,
): Promise<boolean> {
  const isNeedless = ({ action }: Task<Import>) =>
    listSettled(action, whole.plan).length > 0 && listSideEffects(action, whole.plan).length === 0;
  const patched = tasks.filter(isNeedless);
  if (patched.length === 0) return false;
  await context.check(whole, 'preview');
  await context.editState([...patched, ...patched.flatMap((task) => listPatches(task, whole.plan))], whole);
  return true;
}

export const listImports = (context: PlanContext): Task<Import>[] =>
  context.pending().filter((task): task is Task<Import> => task.action.kind === 'import');

function findObstacle({ action }: { action: Import }, plan: Plan): string | undefined {
  const change = findChange(plan, action.address);
  if (!change?.change.importing) return 'Terraform does not plan its import';
  if (!isDestructive(change)) return undefined;
  const attributes = change.change.replace_paths?.map(([name]) => name).join(', ');
  return `Importing it would destroy and re-create it${attributes ? `, because its ${attributes} differs` : ''}`;
}

/** The attributes that state can be given directly, where the import then needs no update at all. */
function listSettled(action: Import, plan: Plan): string[] {
  const change = findChange(plan, action.address);
  if (!change) return [];
  const unread = [...(action.settle ?? []), ...unreadOnImport(change.type)];
  const sideEffects = listSideEffects(action, plan);
  const changed = changedAttributes(change).filter((name) => !sideEffects.includes(name));
  // The journal keeps each value.
  const isPlain = (name: string) =>
    !holdsMark([change.change.after_unknown, change.change.after_sensitive].map((marks) => asRecord(marks)[name]));
  return changed.every((name) => unread.includes(name) && isPlain(name)) ? changed : [];
}

function listSideEffects({ address }: Import, plan: Plan): string[] {
  const change = findChange(plan, address);
  return (change && adapterOf(change.type)?.listSideEffects?.(change, plan)) ?? [];
}

function listPatches({ action, repair }: Task<Import>, plan: Plan): Task<PatchState>[] {
  const { address, id } = action;
  const after = findChange(plan, address)?.change.after ?? {};
  const { toState = (_: string, value: unknown) => value } = adapterOf(parseAddress(address).type) ?? {};
  return listSettled(action, plan).map((attribute) => {
    const value = toState(attribute, after[attribute]) as PatchState['value'];
    return { repair, action: { kind: 'patch-state', address, id, attribute, value } };
  });
}

async function fallBack(
  tasks: Task<Import>[],
  context: PlanContext,
  why: (task: Task<Import>) => string | undefined,
): Promise<false> {
  const stuck = tasks.filter(({ action }) => !action.otherwise);
  if (stuck.length) {
    throw new Stop({
      code: 'refused',
      reason: 'tf does not import an object that terraform cannot manage as it is.',
      details: stuck.map((task) => `${task.action.address}: ${why(task)}.`),
      next: MAKE_IT_MATCH,
      addresses: stuck.map(({ action }) => action.address),
    });
  }
  const repairs = tasks.map((task) =>
    repair(task.repair.finding, {
      evidence: [`${why(task)}.`],
      actions: task.action.otherwise?.actions ?? [],
      warning: task.action.otherwise?.warning,
      adopts: task.repair.adopts,
    }),
  );
  await context.replace(tasks, repairs);
  return false;
}
