import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { blocksBehind, sourceValue, triggeringBlock } from './configuration.js';
import { readLog, readState } from './evidence.js';
import { provisionerScript } from './hooks.js';
import { setStage, terraform, write } from './stage.js';

/** Applies the same approval to a copy of the working directory, with plain terraform and no trouble. */
export async function playTwin({ root, work }, scenario, { approval, planFlags, orphan }) {
  const stage = setStage(join(root, 'twin'), scenario);
  cpSync(work, stage.work, { recursive: true });
  write(stage.root, { 'provisioner.sh': provisionerScript([]) });
  // Plain terraform refuses a plan that was made after a repair, so the twin makes the repair by hand and plans again.
  if (orphan) await terraform(stage, ['state', 'rm', orphan.address]);
  const before = readState(stage.stateFile);
  await terraform(stage, ['apply', '-no-color', ...(orphan ? ['-auto-approve', ...planFlags] : approval)]);
  const state = readState(stage.stateFile);
  const changes = listAddresses([...before.objects, ...state.objects]).map((address) => ({
    address,
    action: findAction(...[before, state].map(({ objects }) => objects.find((one) => one.address === address))),
    triggeredBy: triggeringBlock(scenario, address),
    needs: blocksBehind(scenario, address, 2),
    needed: blocksBehind(scenario, address, 1),
  }));
  return { state, changes, log: readLog(join(stage.root, 'log')), file: sourceValue(scenario, 'file', 2) };
}

/** In the order of a plan: the root module comes first. */
function listAddresses(objects) {
  const addresses = [...new Set(objects.map(({ address }) => address))].sort();
  return addresses.sort((one, other) => Number(one.startsWith('module.')) - Number(other.startsWith('module.')));
}

function findAction(before, after) {
  if (!before) return 'create';
  if (!after) return 'delete';
  if (before.id !== after.id) return 'replace';
  return before.value === after.value ? 'no-op' : 'update';
}
