import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { valueOf } from '../azure/lookup.js';
import { findImportId, forcedUpdateOf } from '../providers/adapters.js';
import { BLANK_PARAMETERS } from '../providers/azurerm.js';
import { parseAddress } from '../support/address.js';
import { Stop } from '../support/stop.js';
import { actionOf, type Attributes, findChange, type ResourceChange } from '../terraform/plan.js';
import type { SavedPlan } from '../terraform/saved-plan.js';
import { listImports } from './import.js';
import type { ActionKind } from './kind.js';
import { isChangedBy, SKIPS_PROVISIONER, text } from './shared.js';
import type { Task, PlanContext } from './plan-context.js';

/** Make terraform send the whole of a resource again. A failed managed application that state lacks is imported first. */
export interface Redeploy {
  kind: 'redeploy';
  address: string;
  id: string;
  /** State lacks it. This only shapes the commands for a person. */
  needsImport?: boolean;
}

/** A team's playbook may ask for it on another type that has `parameter_values`. */
const forcedAt = (address: string) => forcedUpdateOf(parseAddress(address).type) ?? BLANK_PARAMETERS;

/** Carried out, and journalled, as an import and a patch. */
export const redeploy: ActionKind<Redeploy> = {
  name: 'redeploy',
  schema: z.object({ kind: z.literal('redeploy'), address: text, id: text }),
  risk: 'state',
  phase: 'in-plan',
  describe: ({ address }) =>
    `If terraform has no update of ${address} left to send, force one: ${forcedAt(address).summary} in state (import it first if state lacks it)`,
  commands: ({ address, id, needsImport }) => [
    ...(needsImport ? [['terraform', 'import', address, id]] : []),
    // Without the target, it would run into what the next commands of the list are yet to repair.
    ['tf', 'apply', `-target=${address}`, `--heal-finish=${address}`],
  ],
  target: ({ id }) => id,
  isDueWith: isChangedBy,
  describeAftermath: ({ address }) => `tf cannot undo a deployment of ${address}.`,
  inPlan: { prepare, listUnrefreshable: listPatched, revise: forceUpdates },
};

async function prepare(tasks: Task<Redeploy>[], context: PlanContext): Promise<void> {
  await importFailedCreates(tasks, context);
  // Without the edit, the provider can drop from the plan the part of a failed change that Azure shows as made.
  const [state, patched] = [await context.state(), await listPatched(tasks, context)];
  const patches = tasks.flatMap((task) => {
    const { address } = task.action;
    const instance = state.get(address);
    const isDue = forcedAt(address).isHarmless && !task.repair.isBeyondPlan && !patched.includes(address);
    return isDue && instance && !instance.isTainted ? toPatch(task, instance.attributes) : [];
  });
  await context.editState(patches);
}

/** A failed create can leave the application in Azure and out of state, so it is imported first. */
async function importFailedCreates(tasks: Task<Redeploy>[], context: PlanContext): Promise<void> {
  for (const task of tasks) {
    const { address, id } = task.action;
    if ((await context.state()).get(address) || context.importBlocks().some((one) => one.address === address)) continue;
    const application = await (await context.azure(address)).live.application(id);
    const hasFailed = valueOf(application)?.provisioningState === 'Failed';
    const importId = hasFailed && (await findImportId(address, id, () => context.currentPlan()));
    if (importId && context.hasCreateProvisioner(address))
      throw new Stop({ code: 'refused', ...SKIPS_PROVISIONER, addresses: [address] });
    if (importId) context.add({ repair: task.repair, action: { kind: 'import', address, id: importId } });
    else context.finish([task]);
  }
}

/** A failed update can look as if it had worked. Where terraform now plans none, an edit of state makes it. */
async function forceUpdates(tasks: Task<Redeploy>[], context: PlanContext, whole: SavedPlan): Promise<boolean> {
  const patched = await listPatched(tasks, context);
  const changeOf = ({ action }: Task<Redeploy>) => findChange(whole.plan, action.address);
  const idle = tasks.filter((task) => lacksDeployment(changeOf(task)) && !patched.includes(task.action.address));
  if (idle.length === 0) return false;

  await context.check(whole, 'preview');
  const imports = listImports(context).filter((one) =>
    idle.some(({ action }) => action.address === one.action.address),
  );
  const patches = idle.map((task) => toPatch(task, changeOf(task)?.change.before ?? {}));
  await context.editState([...imports, ...patches], whole);
  return true;
}

function toPatch({ action: { address, id }, repair }: Task<Redeploy>, attributes: Attributes): Task {
  const forced = forcedAt(address);
  const value = forced.valueFor(attributes);
  if (value) return { repair, action: { kind: 'patch-state', address, id, attribute: forced.attribute, value } };
  throw new Stop({
    code: 'refused',
    reason: `tf does not know how to make this provider deploy ${address} again.`,
    next: 'Repair it in Azure, or change it so that terraform applies it again.',
  });
}

/** The resources whose state has been edited, and whose update is still to be applied. */
async function listPatched(tasks: Task<Redeploy>[], context: PlanContext): Promise<string[]> {
  const state = await context.state();
  const isPatched = (address: string) => {
    const [forced, attributes] = [forcedAt(address), state.get(address)?.attributes];
    if (!attributes || !context.isPatched(address, forced.attribute)) return false;
    return isDeepStrictEqual(attributes[forced.attribute], forced.valueFor(attributes));
  };
  return tasks.map(({ action }) => action.address).filter(isPatched);
}

function lacksDeployment(change: ResourceChange | undefined): boolean {
  const isKept = change && ['no-op', 'update'].includes(actionOf(change));
  return Boolean(isKept && !forcedAt(change.address).isSentBy(change));
}
