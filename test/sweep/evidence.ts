// What the oracle is given about a run. It comes from the simulator, the state file and the log, never from tf.
import { existsSync } from 'node:fs';
import { endsApply, firstExitOf, portable, readLog } from './site.js';

/**
 * Runs `apply`, and returns its output with `before` and `after` (what Azure and state hold) and `events`: each object
 * that was created or deleted, and each side effect. An event has `isFirstAttempt` if the first terraform caused it.
 */
export async function observe(bed, apply) {
  const { azure } = bed;
  const before = takeStock(bed);
  const events = [];
  let known = Object.keys(listObjects(azure));
  let counted = azure.sideEffects.length;
  let isFirstAttempt = true;

  // A fault may answer in place of any later interceptor, so each request's effects are noted ahead of the next.
  const noteEffects = () => {
    const ids = Object.keys(listObjects(azure));
    const effects = [
      ...known.filter((id) => !ids.includes(id)).map((id) => ({ kind: 'deleted', id })),
      ...ids.filter((id) => !known.includes(id)).map((id) => ({ kind: 'created', id })),
      ...azure.sideEffects.slice(counted),
    ];
    events.push(...effects.map((effect) => ({ ...effect, isFirstAttempt })));
    [known, counted, isFirstAttempt] = [ids, azure.sideEffects.length, firstExitOf(bed) === undefined];
  };
  azure.intercept({}, noteEffects);
  const { code, stdout, stderr } = await apply();
  noteEffects();
  events.push(...listProvisionerRuns(readLog(bed)));
  return { code, stdout, stderr, ...portable(bed, { before, after: takeStock(bed), events }) };
}

const takeStock = (bed) => structuredClone({ azure: listObjects(bed.azure), state: readState(bed) });

/** By id, with the values that no read shows. ARM ignores case in an id, and a provider may spell one in two ways. */
export function listObjects({ resources, packages, directory }) {
  return Object.fromEntries([
    ...[...resources].map(([id, resource]) => [
      id,
      { ...resource, id, name: resource.name?.toLowerCase(), package: packages.get(id) },
    ]),
    ...directory.flatMap(({ id, passwords = [] }) =>
      passwords.map((password) => [`/applications/${id}/passwords/${password.keyId}`, password]),
    ),
  ]);
}

const readState = (bed) => listInstances(existsSync(bed.path('terraform.tfstate')) && bed.read('terraform.tfstate'));

/** By address. A deposed object has an entry of its own. */
export function listInstances(state) {
  const { resources = [] } = JSON.parse(state || '{}');
  return Object.fromEntries(
    resources.flatMap(({ type, name, instances }) =>
      instances.map(({ index_key: key, deposed, status, attributes, dependencies }) => [
        `${type}.${name}${key === undefined ? '' : `[${JSON.stringify(key)}]`}${deposed ? ' (deposed)' : ''}`,
        { status, attributes, dependencies },
      ]),
    ),
  );
}

function listProvisionerRuns(log) {
  const end = log.findIndex(endsApply);
  return log.flatMap((line, index) => {
    const id = /^provisioner (.*)/.exec(line)?.[1];
    return id ? { kind: 'provisioner', id, isFirstAttempt: end < 0 || index < end } : [];
  });
}
