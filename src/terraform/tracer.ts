import { existsSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { type Block, expressionsIn } from '../hcl/blocks.js';
import { type Expression, partsOf } from '../hcl/expression.js';
import { parseTemplate } from '../hcl/read-expression.js';
import { listModuleInstances, parseAddress, withoutKeys } from '../support/address.js';
import { readText } from '../support/files.js';
import { asString, remember, stringsIn, unique } from '../support/values.js';
import { WRITTEN_ANYWAY } from './changed-files.js';
import type { Plan } from './plan.js';
import type { Sources } from './sources.js';

/** A function call or an ephemeral resource. Neither a plan nor state keeps its result, so each run works it out again. */
export interface Call {
  /** Such as `uuid`, `file` or `ephemeral.random_password`. */
  name: string;
  /** Where it is written, such as `module.app.local.password`. */
  place: string;
  /** It has one result within this module instance or resource instance. Empty for the whole configuration. */
  within: string;
  /** For a function that reads files: the absolute path, or as much of its beginning as the source shows. */
  path?: { text: string; isWhole: boolean };
}

/** Where an expression is written, and the `for_each` that gives `each.value` there. */
interface Site {
  modules: string[];
  place: string;
  /** How many of the traced resource's module instances lie around it. `Infinity` in the resource's own block. */
  depth: number;
  owner?: Block;
}

type Found = Omit<Call, 'within'> & Pick<Site, 'depth'>;

const READS_FILE = /^(?:templatefile|file(?:base64|exists|set|md5|(?:base64)?sha\d+)?)$/;
const CHANGES_EACH_RUN = /^(?:uuid|bcrypt|timestamp|plantimestamp)$/;
const META_ARGUMENTS = ['count', 'for_each', 'provider', 'depends_on', 'lifecycle'];
/** A quoted path that is absolute, or goes through `..`. */
const LEAVES_FOLDER = /(?<=")(?:[^"\s]*\.\.)?\/[^"\s]+(?=")/g;
const ANY_KEY = '*';

/** Follows an argument through locals, variables, modules and data sources to the calls behind it. A plan's JSON has no calls. */
export class Tracer {
  readonly #found = new Map<string, Found[]>();
  #filesOutside: string[] | undefined;

  constructor(
    private readonly sources: Sources,
    private readonly variables: Plan['variables'],
  ) {}

  /** The arguments and nested blocks that a resource sets. `provisioner` and `connection` are among them. */
  argumentsOf(address: string): string[] {
    const names = this.sources
      .declarationsOf(address)
      .flatMap(({ attributes, blocks }) => [...attributes.keys(), ...blocks.map(nameOfBlock)]);
    return unique(names).filter((name) => !META_ARGUMENTS.includes(name));
  }

  /** Of those, the ones that its `ignore_changes` names, in whole or in part. */
  ignoredArgumentsOf(address: string): string[] {
    const lists = this.sources.declarationsOf(address).flatMap(({ attributes, blocks }) => [
      // In JSON it is an attribute.
      ...[attributes.get('lifecycle') ?? []].flat(),
      ...blocks.flatMap((block) => (block.type === 'lifecycle' && block.attributes.get('ignore_changes')) || []),
    ]);
    const named = lists.flatMap(listRoots);
    return this.argumentsOf(address).filter((name) => named.includes('all') || named.includes(name));
  }

  callsBehind(address: string, argument: string): Call[] {
    const place = `${withoutKeys(address)}.${argument}`;
    const found = remember(this.#found, place, () =>
      this.sources.declarationsOf(address).flatMap((owner) => {
        const site = { modules: parseAddress(address).modules, place, depth: Infinity, owner };
        const nested = owner.blocks.filter((block) => nameOfBlock(block) === argument).flatMap(expressionsIn);
        return [owner.attributes.get(argument), ...nested].flatMap((expression) => this.#visit(expression, site));
      }),
    );
    const instances = ['', ...listModuleInstances(address)];
    return found.map(({ depth, ...call }) => ({ ...call, within: instances[depth] ?? address }));
  }

  /** Without a name, those behind any output. */
  callsBehindOutput(name?: string): Call[] {
    return this.#visitOutputs([], name, [], 0).map((call) => ({ ...call, within: '' }));
  }

  /** `steps` is the part of the value that is read, so that `local.app.name` does not lead to `local.app.password`. */
  #visit(expression: Expression | undefined, site: Site, steps: string[] = []): Found[] {
    if (!expression) return [];
    const [step, ...rest] = steps;
    switch (expression.kind) {
      case 'name':
        return this.#follow(expression.name, steps, site);
      case 'attribute':
        return this.#visit(expression.of, site, [expression.name, ...steps]);
      case 'index': {
        const key = expression.key.kind === 'literal' ? String(expression.key.value) : ANY_KEY;
        return [...this.#visit(expression.key, site), ...this.#visit(expression.of, site, [key, ...steps])];
      }
      case 'object':
        return expression.entries.flatMap(([key, value]) => {
          if (typeof key !== 'string') return [...this.#visit(key, site), ...this.#visit(value, site, rest)];
          return step === undefined || step === ANY_KEY || step === key ? this.#visit(value, site, rest) : [];
        });
      case 'call': {
        const name = expression.name.replace(/^core::/, '');
        const kept = name === 'merge' ? steps : [];
        const inOperands = expression.operands.flatMap((operand) => this.#visit(operand, site, kept));
        return [...this.#describeCall(name, expression.operands, site), ...inOperands];
      }
      default:
        return partsOf(expression).flatMap((part) => this.#visit(part, site));
    }
  }

  #describeCall(name: string, [first]: Expression[], site: Site): Found[] {
    const { place, depth } = site;
    if (CHANGES_EACH_RUN.test(name)) return [{ name, place, depth }];
    if (!READS_FILE.test(name)) return [];
    const { text, isWhole } = this.#readText(first, site.modules);
    const path = { text: resolve(this.sources.invocation.line.directory, `${text}${isWhole ? '' : ANY_KEY}`), isWhole };
    const template = name === 'templatefile' && isWhole ? parseTemplate(readText(path.text)) : undefined;
    const mayLeadAnywhere = !isWhole && ['', './', ...this.sources.modules.map(({ Dir }) => `${Dir}/`)].includes(text);
    const others = mayLeadAnywhere ? this.#listFilesOutside().map((file) => ({ text: file, isWhole: true })) : [];
    const inTemplate = this.#once(`${place} ${path.text}`, () => this.#visit(template, site));
    return [...[path, ...others].map((one) => ({ name, place, depth, path: one })), ...inTemplate];
  }

  /** A path whose first step only terraform can work out may lead out of its module, to any file that a string names. */
  #listFilesOutside(): string[] {
    const { sources } = this;
    const resolveIn = (folder: string, text: string) =>
      resolve(
        sources.invocation.line.directory,
        text.replace('${path.module}', folder).replace(/\$\{path\.\w+\}/, '.'),
      );
    this.#filesOutside ??= unique([
      ...sources.modules.flatMap(({ Key, Dir }) =>
        sources.findText(Key, LEAVES_FOLDER).map((text) => resolveIn(Dir, text)),
      ),
      ...stringsIn(this.variables).map((text) => resolveIn('.', text)),
    ]).filter((path) => !WRITTEN_ANYWAY.test(basename(path)) && existsSync(path) && statSync(path).isFile());
    return this.#filesOutside;
  }

  #follow(head: string, [name = '', ...steps]: string[], from: Site): Found[] {
    const { modules, owner } = from;
    const key = modules.join('.');
    const depth = Math.min(from.depth, modules.length);
    const prefix = modules.map((module) => `module.${module}.`).join('');
    const visitAt = (expression: Expression | undefined, site: Site, path: string[]) =>
      this.#once([site.place, site.depth, ...path].join(' '), () => this.#visit(expression, site, path));

    if (head === 'local')
      return visitAt(this.sources.local(key, name), { modules, depth, place: `${prefix}local.${name}` }, steps);
    if (head === 'each' && name === 'value') {
      const site = { modules, depth, place: `${prefix}${owner?.labels.join('.')}.for_each` };
      return visitAt(owner?.attributes.get('for_each'), site, [ANY_KEY, ...steps]);
    }
    if (head === 'var' && modules.length) {
      const call = this.#findCall(modules);
      const site = { modules: modules.slice(0, -1), depth, place: `${prefix}var.${name}`, owner: call };
      return visitAt(call?.attributes.get(name), site, steps);
    }
    if (head === 'module') {
      const { attributes } = this.#findCall([...modules, name]) ?? {};
      const [output, ...path] = attributes?.has('count') || attributes?.has('for_each') ? steps.slice(1) : steps;
      return this.#visitOutputs([...modules, name], output, path, depth);
    }
    if (head !== 'data' && head !== 'ephemeral') return [];
    const place = `${prefix}${head}.${name}.${steps[0]}`;
    const blocks = this.sources.blocks(key, head).filter(({ labels }) => labels[0] === name && labels[1] === steps[0]);
    const inArguments = this.#once(`${place} ${depth}`, () =>
      blocks.flatMap((block) =>
        expressionsIn(block).flatMap((expression) => this.#visit(expression, { modules, depth, place, owner: block })),
      ),
    );
    return head === 'data' ? inArguments : [{ name: `ephemeral.${name}`, place, depth }, ...inArguments];
  }

  #visitOutputs(modules: string[], name: string | undefined, steps: string[], depth: number): Found[] {
    const prefix = modules.map((module) => `module.${module}.`).join('');
    return this.sources
      .blocks(modules.join('.'), 'output')
      .filter(({ labels }) => name === undefined || name === ANY_KEY || labels[0] === name)
      .flatMap(({ labels, attributes }) => {
        const site = { modules, depth, place: `${prefix}output.${labels[0]}` };
        const visit = () => this.#visit(attributes.get('value'), site, steps);
        return this.#once([site.place, depth, ...steps].join(' '), visit);
      });
  }

  /** The text of a path, up to its first part that only terraform can work out. */
  #readText(expression: Expression | undefined, modules: string[]): NonNullable<Call['path']> {
    const given = (text: string | undefined) => ({ text: text ?? '', isWhole: text !== undefined });
    if (expression?.kind === 'literal') return given(String(expression.value));
    if (expression?.kind === 'template') {
      const parts = expression.parts.map((part) => this.#readText(part, modules));
      const end = parts.findIndex(({ isWhole }) => !isWhole) + 1;
      return { text: (end ? parts.slice(0, end) : parts).map(({ text }) => text).join(''), isWhole: end === 0 };
    }
    if (expression?.kind !== 'attribute' || expression.of.kind !== 'name') return given(undefined);
    const [head, { name }, key] = [expression.of.name, expression, modules.join('.')];
    if (head === 'path')
      return given(name === 'module' ? this.sources.modules.find(({ Key }) => Key === key)?.Dir : '.');
    if (head === 'local') return this.#readText(this.sources.local(key, name), modules);
    if (head !== 'var') return given(undefined);
    if (modules.length === 0) return given(asString(this.variables?.[name]?.value));
    return this.#readText(this.#findCall(modules)?.attributes.get(name), modules.slice(0, -1));
  }

  #findCall(modules: string[]): Block | undefined {
    const calls = this.sources.blocks(modules.slice(0, -1).join('.'), 'module');
    return calls.find(({ labels }) => labels[0] === modules.at(-1));
  }

  /** A place that leads back to itself gives nothing the second time. */
  #once(key: string, visit: () => Found[]): Found[] {
    if (!this.#found.has(key)) this.#found.set(key, []).set(key, unique(visit()));
    return this.#found.get(key) ?? [];
  }
}

/** The first word of each reference or string: `tags` of `tags["owner"]`. */
function listRoots(expression: Expression): string[] {
  if (expression.kind === 'literal') return String(expression.value).split(/\W/, 1);
  return expression.kind === 'name' ? [expression.name] : partsOf(expression).flatMap(listRoots);
}

const nameOfBlock = ({ type, labels }: Block): string => (type === 'dynamic' ? (labels[0] ?? '') : type);
