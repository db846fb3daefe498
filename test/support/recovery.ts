// What a person has after a stopped apply: the manual's page, and an agent that never saw the apply.
import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './bed.js';

/** The commands under a heading of docs/guides/recovery.md. */
export function readManual(heading) {
  const sections = readFileSync(join(ROOT, 'docs/guides/recovery.md'), 'utf8').split('\n## ');
  const section = sections.find((text) => text.startsWith(`${heading}\n`));
  return [...section.matchAll(/```sh\n([^`]+)\n```/g)].flatMap(([, lines]) => lines.split('\n'));
}

/** Pastes a line into a shell. */
export const paste = (bed, line, env) => bed.spawn('/bin/sh', ['-c', line], { env }).finished;

/** Gives the bed a new checkout at the same path, and an empty home and journal. Only `artifacts` come along. */
export async function changeAgent(bed, backend, artifacts = []) {
  const { cwd, env } = await backend.checkout();
  for (const file of artifacts) renameSync(bed.path(file), join(cwd, file));
  rmSync(bed.directory, { recursive: true });
  renameSync(cwd, bed.directory);
  Object.assign(bed.env, env);
  bed.journalDirectory = env.TF_HEAL_DIR;
}

/** Cuts the two minutes' wait for a lock to a few tries. */
export const shortenLockWait = (bed) =>
  bed.write({ '.tf-heal.yaml': 'options:\n  state-locked: { wait: 100ms, attempts: 3 }\n' });

/** Each instance in the backend's state, as `{ address, id }`. */
export async function listInstances(backend) {
  return (await backend.state()).resources.flatMap(({ type, name, instances }) =>
    instances.map(({ index_key: key, attributes: { id } }) => ({
      address: `${type}.${name}${key === undefined ? '' : `[${JSON.stringify(key)}]`}`,
      id,
    })),
  );
}

/** Every write but a grant that Azure refused as a duplicate, which is how terraform itself meets such an orphan. */
export function listWrites({ azure }) {
  const refused = azure.requests
    .filter(({ by, status }) => by === 'provider' && status === 409)
    .map(({ path }) => path);
  return azure
    .writes()
    .filter((write) => !(write.includes('/roleAssignments/') && refused.some((path) => write.endsWith(path))))
    .sort();
}
