import { expressionsIn } from '../hcl/blocks.js';
import { type Expression, referencesIn } from '../hcl/expression.js';
import { parseExpression } from '../hcl/read-expression.js';
import { parseAddress } from '../support/address.js';
import type { Plan } from '../terraform/plan.js';
import type { Declared, Draft } from './draft.js';

export type PathStep = string | number;

/** An expression, and the part of its value that is wanted. */
export interface Site extends Declared {
  argument: string;
  expression: Expression;
  wanted: PathStep[];
  /** The instance key of each module call, and then of the block. */
  keys: (PathStep | undefined)[];
  /** The reference that led here from the site before, with the wanted part: `['local', 'ids', 'app']`. */
  via?: PathStep[];
}

const LONGEST_TRAIL = 50;

/** Follows an argument through locals, variables, `each.value` and modules. */
export class Follower {
  constructor(
    private readonly draft: Draft,
    private readonly variables: Plan['variables'],
  ) {}

  /** From the argument itself to where its value is written. Empty when the block does not set it. */
  follow(address: string, argument: string): Site[] {
    const [declared, override] = this.draft.declarationsOf(address);
    const trail: Site[] = [];
    let site = declared && !override ? siteIn(declared, argument, [], keysOf(address)) : undefined;
    for (; site && trail.length < LONGEST_TRAIL; site = this.#next(site)) trail.push(site);
    return trail;
  }

  /** A reference as its steps, such as `['var', 'ids', 'app']`. A key that tf cannot tell is `*`. */
  stepsOf(site: Site, expression = site.expression): PathStep[] | undefined {
    if (expression.kind === 'name') return [expression.name];
    if (expression.kind !== 'attribute' && expression.kind !== 'index') return undefined;
    const start = this.stepsOf(site, expression.of);
    return start && [...start, expression.kind === 'attribute' ? expression.name : this.#keyOf(site, expression.key)];
  }

  /** A name on the trail that some other argument reads too, so that a new value would reach that as well. */
  findShared(trail: readonly Site[]): string | undefined {
    for (const [index, { via }] of trail.entries()) {
      const from = trail[index - 1];
      if (!via || !from) continue;
      const readers = via[0] === 'each' ? [from.block] : this.#blocksIn(from.modules);
      const others = readers
        .flatMap(({ attributes, blocks }) => [
          ...[...attributes].flatMap(([name, value]) => (name === trail[0]?.argument ? [] : value)),
          ...blocks.flatMap(expressionsIn),
        ])
        .flatMap(referencesIn)
        .filter((reference) => overlaps(reference, via));
      if (others.length > (from.argument === trail[0]?.argument ? 0 : 1)) return via.slice(0, 2).join('.');
    }
    return undefined;
  }

  #blocksIn(modules: string[]) {
    const blocks = this.draft.filesOf(modules).flatMap((path) => this.draft.read(path).blocks);
    return blocks.filter(({ type }) => type !== 'variable');
  }

  #next(site: Site): Site | undefined {
    const { expression, wanted } = site;
    const [first, ...rest] = wanted;
    const member = first === undefined ? undefined : memberOf(expression, first);
    if (member) return { ...site, expression: member, wanted: rest, via: undefined };
    const steps = this.stepsOf(site);
    const next = steps && this.#resolve(site, [...steps, ...wanted]);
    return next && { ...next, via: [...steps, ...wanted] };
  }

  #resolve(site: Site, [head, name, ...rest]: PathStep[]): Site | undefined {
    const { modules, keys } = site;
    const [key, calls] = [keys[modules.length], keys.slice(0, modules.length)];
    const only = (found: Declared[]) => (found.length === 1 ? found[0] : undefined);
    const label = String(name);
    if (head === 'each' && name === 'value' && key !== undefined) return siteIn(site, 'for_each', [key, ...rest], keys);
    if (head === 'local') {
      const holders = this.draft.blocks(modules, 'locals').filter(({ block }) => block.attributes.has(label));
      return siteIn(only(holders), label, rest, calls);
    }
    if (head === 'module') {
      const call = only(this.draft.blocks(modules, 'module', label))?.block;
      const childKey = call?.attributes.has('for_each') || call?.attributes.has('count') ? rest.shift() : undefined;
      const output = only(this.draft.blocks([...modules, label], 'output', String(rest.shift())));
      return siteIn(output, 'value', rest, [...calls, childKey]);
    }
    if (head !== 'var') return undefined;
    const giver = modules.length
      ? siteIn(only(this.draft.blocks(modules.slice(0, -1), 'module', modules.at(-1) ?? '')), label, rest, calls)
      : this.#findGiven(label, rest);
    if (giver === null) return undefined;
    return giver ?? siteIn(only(this.draft.blocks(modules, 'variable', label)), 'default', rest, calls);
  }

  /** The variable file that wins. Null when a flag or the environment gives the value, which no file then holds. */
  #findGiven(name: string, wanted: PathStep[]): Site | null | undefined {
    const { draft } = this;
    const { sources } = draft.originals;
    const { invocation } = sources;
    const isSetBy = (flag: string) =>
      flag.startsWith('-var=') ? flag.startsWith(`-var=${name}=`) : draft.read(pathIn(flag)).attributes.has(name);
    const pathIn = (flag: string) => draft.nameOf(flag.slice('-var-file='.length));
    const automatic = sources.automaticVariableFiles().map((path) => `-var-file=${path}`);
    const winner = [...automatic, ...invocation.pick('var', 'var-file')].findLast(isSetBy);
    if (!winner) return invocation.env[`TF_VAR_${name}`] === undefined ? undefined : null;
    if (winner.startsWith('-var=')) return null;
    return siteIn({ modules: [], path: pathIn(winner), block: draft.read(pathIn(winner)) }, name, wanted, []);
  }

  #keyOf(site: Site, key: Expression): PathStep {
    const [head, name, deeper] = this.stepsOf(site, key) ?? [];
    let value: unknown = key.kind === 'literal' ? key.value : undefined;
    if ((head === 'each' && name === 'key') || head === 'count') value = site.keys[site.modules.length];
    if (head === 'var' && site.modules.length === 0 && !deeper) value = this.variables?.[String(name)]?.value;
    return typeof value === 'string' || typeof value === 'number' ? value : '*';
  }
}

function siteIn(
  declared: Declared | undefined,
  argument: string,
  wanted: PathStep[],
  keys: Site['keys'],
): Site | undefined {
  const expression = declared?.block.attributes.get(argument);
  return declared && expression && { ...declared, argument, expression, wanted, keys };
}

export function memberOf(expression: Expression, step: PathStep): Expression | undefined {
  if (expression.kind === 'tuple') return typeof step === 'number' ? expression.items[step] : undefined;
  if (expression.kind !== 'object') return undefined;
  const textOf = (key: string | Expression) => (typeof key === 'string' ? key : key.kind === 'literal' && key.value);
  return expression.entries.findLast(([key]) => textOf(key) === step)?.[1];
}

function keysOf(address: string): Site['keys'] {
  const steps: (PathStep | undefined)[] = [];
  for (let part = parseExpression(address); part.kind === 'attribute' || part.kind === 'index'; part = part.of) {
    if (part.kind === 'attribute') steps.unshift(undefined);
    else if (part.key.kind === 'literal' && part.of.kind === 'attribute') {
      steps.unshift(part.key.value as PathStep);
      part = part.of;
    }
  }
  // After the first word, every other name is a module call's, and the last is the block's.
  const calls = parseAddress(address).modules.map((_, depth) => steps[depth * 2]);
  return [...calls, steps.at(-1)];
}

/** Whether a reference, as `referencesIn` gives it, may read this part or a whole that holds it. */
function overlaps(reference: string, steps: readonly PathStep[]): boolean {
  const parts = reference.replaceAll('[]', '.*').split('.');
  return parts.every((part, index) => part === '*' || [undefined, '*', part].includes(steps[index]?.toString()));
}
