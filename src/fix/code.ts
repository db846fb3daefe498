import { readSource } from '../hcl/blocks.js';
import { literalsIn } from '../hcl/expression.js';
import { syntaxOf } from '../hcl/parser.js';
import { sourceOf } from '../hcl/splice.js';
import type { Code, ValueOrigin } from '../playbook-api/fix.js';
import type { Plan } from '../terraform/plan.js';
import { type Draft, findLine } from './draft.js';
import { Follower } from './follow.js';

const LOCK_FILE = '.terraform.lock.hcl';
const NOT_A_BLOCK = ['var', 'local', 'each', 'count', 'module', 'path', 'terraform'];

export interface CodePlace {
  file: string;
  line: number | null;
}

/** What a playbook may ask of the source. */
export class SourceCode implements Code {
  readonly #follower: Follower;

  constructor(
    private readonly draft: Draft,
    plan: Plan | undefined,
  ) {
    this.#follower = new Follower(draft, plan?.variables);
  }

  originOf(address: string, argument: string): ValueOrigin | undefined {
    const trail = this.#follower.follow(address, argument);
    const end = trail.at(-1);
    if (end?.expression.kind === 'literal') return { kind: 'literal', value: end.expression.value };
    const steps = end && this.#follower.stepsOf(end);
    if (!steps || NOT_A_BLOCK.includes(String(steps[0]))) return undefined;
    const block = [...end.modules.map((call) => `module.${call}`), ...steps.splice(0, steps[0] === 'data' ? 3 : 2)];
    const isFixed = trail.every(({ via = [] }) => via[0] !== 'var' && via[0] !== 'each');
    const hasChoice = trail.slice(0, -1).some(({ expression }) => expression.kind === 'index');
    return {
      kind: 'reference',
      block: block.join('.'),
      steps: [...steps, ...end.wanted],
      isFixed: isFixed && !hasChoice,
    };
  }

  sourceOf(address: string, argument: string): string | undefined {
    const { block } = this.draft.declarationsOf(address).findLast((one) => one.block.attributes.has(argument)) ?? {};
    const value = block?.attributes.get(argument);
    const node = value && syntaxOf(value);
    return node ? sourceOf(node) : value && JSON.stringify(value);
  }

  mentions(pattern: RegExp): boolean {
    return this.draft.originals.sources.mentions(pattern);
  }

  versionOf(provider: string): string | undefined {
    const { blocks } = readSource(LOCK_FILE, this.draft.text(LOCK_FILE));
    const version = blocks.find(({ labels }) => labels[0]?.endsWith(`/${provider}`))?.attributes.get('version');
    return version && literalsIn(version)[0];
  }

  /** Where an argument's value is written, or else the block. */
  locate(address: string, argument?: string): CodePlace | undefined {
    const site = argument
      ? this.#follower.follow(address, argument).findLast(({ wanted }) => !wanted.length)
      : undefined;
    const declared = site ?? this.draft.declarationsOf(address)[0];
    return declared && { file: declared.path, line: findLine(site?.expression ?? declared.block) };
  }
}
