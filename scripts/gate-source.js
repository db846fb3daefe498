// Reads and rewrites the table of rules in the gate's source text.
export const GATE = 'src/engine/approval/rules/index.ts';

const TABLE = /(?<=^const RULES = \{\n).*?(?=\n\})/ms;
const ROW = /^ *'?([\w-]+)'?: \w+,$/;

export function listRules(source) {
  const rules = (TABLE.exec(source)?.[0] ?? '').split('\n').map((row) => ROW.exec(row)?.[1]);
  if (rules.includes(undefined)) throw new Error(`RULES in ${GATE} must have one "'name': rule," on each line.`);
  return rules;
}

export function withoutRule(source, rule) {
  if (!listRules(source).includes(rule)) throw new Error(`The gate has no rule ${rule}.`);
  const disable = (row) => (ROW.exec(row)[1] === rule ? `'${rule}': () => [],` : row);
  return source.replace(TABLE, (table) => table.split('\n').map(disable).join('\n'));
}
