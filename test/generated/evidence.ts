// Turns what terraform and the hooks wrote into the plain data that the oracle judges.
import { existsSync, readFileSync } from 'node:fs';

export const readIfPresent = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : '');

/** The managed objects of a state file, deposed ones included, and its outputs. */
export function readState(file) {
  const { resources = [], outputs = {} } = JSON.parse(readIfPresent(file) || '{}');
  const objects = resources
    .filter(({ mode }) => mode === 'managed')
    .flatMap(({ module, type, name, instances }) =>
      instances.map(({ index_key: key, status, deposed, attributes }) => ({
        address: [module, type, name].filter(Boolean).join('.') + (key === undefined ? '' : `[${JSON.stringify(key)}]`),
        id: attributes.id,
        value: describeValues(attributes),
        healthy: status !== 'tainted' && !deposed,
      })),
    );
  return { objects, outputs: Object.entries(outputs).map(([name, { value }]) => ({ name, value })) };
}

/** All that the configuration gave an object, as one text. */
function describeValues({ input, triggers_replace: triggers }) {
  const { value, shared, own } = input?.value ?? {};
  return [value, shared, own, ...(triggers?.value ?? [])].filter(Boolean).join('; ');
}

/** The log's entries, in the order in which they happened. */
export function readLog(file) {
  const lines = readIfPresent(file).split('\n').filter(Boolean);
  return lines.map((line) => {
    const [type, ...fields] = line.split('\t');
    return { type, ...Object.fromEntries(FIELDS[type].map((name, index) => [name, fields[index]])) };
  });
}

const FIELDS = {
  command: ['subcommand', 'pid', 'args'],
  script: ['phase', 'address', 'id', 'outcome', 'seen'],
  event: ['kind'],
  write: ['address', 'id'],
};
