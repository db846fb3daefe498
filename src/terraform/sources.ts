import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Block, readSource } from '../hcl/blocks.js';
import { type Expression, isTrue, literalsIn, numbersIn } from '../hcl/expression.js';
import { parseExpression } from '../hcl/read-expression.js';
import { parseAddress } from '../support/address.js';
import { listDirectory, readText } from '../support/files.js';
import { remember } from '../support/values.js';
import type { Invocation } from './invocation.js';
import { CONFIGURATION, type InstalledModule, listModules } from './modules.js';

/** Terraform reads these files last. */
const OVERRIDE = /[\\/_]override\.(?:tf|tofu)(?:\.json)?$/;

interface SourceFile {
  path: string;
  text: string;
  parsed?: Block;
}

/** The configuration on disk, for what a plan leaves out (locals) or cannot give yet (provider blocks, secrets). */
export class Sources {
  modules: InstalledModule[];
  readonly #files = new Map<string, SourceFile[]>();
  readonly #blocks = new Map<string, Block[]>();

  constructor(readonly invocation: Invocation) {
    this.modules = listModules(invocation.line.dataDirectory);
  }

  /** After an `init`, which adds modules. */
  reload(): void {
    this.modules = listModules(this.invocation.line.dataDirectory);
    this.#files.clear();
    this.#blocks.clear();
  }

  /** Top-level blocks of one type. A module's key is its call names joined by dots; the root's is empty. */
  blocks(key: string, type: string): Block[] {
    return remember(this.#blocks, `${key} ${type}`, () =>
      this.#parse(key, type).flatMap(({ blocks }) => blocks.filter((block) => block.type === type)),
    );
  }

  /** Whether a file that may hold such a block has syntax that the parser could not read. */
  mayMissBlocks(key: string, type: string): boolean {
    return this.#parse(key, type).some(({ hasError }) => hasError);
  }

  /** A module's files are read together, and each is parsed only once it may hold a wanted type of block. */
  #parse(key: string, type: string): Block[] {
    const files = remember(this.#files, key, (): SourceFile[] =>
      this.#filesOf(key, CONFIGURATION)
        .sort((a, b) => Number(OVERRIDE.test(a)) - Number(OVERRIDE.test(b)))
        .map((path) => ({ path, text: readText(path) })),
    );
    // The word, but not as in `data.x` or `provider = x`.
    const header = new RegExp(String.raw`\b${type}\b(?!\s*[.=])`);
    return files
      .filter(({ text }) => header.test(text))
      .map((file) => (file.parsed ??= readSource(file.path, file.text)));
  }

  local(key: string, name: string): Expression | undefined {
    return this.blocks(key, 'locals')
      .findLast(({ attributes }) => attributes.has(name))
      ?.attributes.get(name);
  }

  /** The block that declares an instance, and its overrides. */
  declarationsOf(address: string): Block[] {
    const { modules, mode, type, name } = parseAddress(address);
    return this.blocks(modules.join('.'), mode === 'data' ? 'data' : 'resource').filter(
      ({ labels }) => labels[0] === type && labels[1] === name,
    );
  }

  /** Whether a create or a delete of this instance runs a provisioner. In JSON those are an attribute, and all of them count. */
  hasProvisioner(address: string, when: 'create' | 'destroy'): boolean {
    const runsThen = ({ type, attributes }: Block) =>
      type === 'provisioner' &&
      JSON.stringify(attributes.get('when') ?? '').includes('"destroy"') === (when === 'destroy');
    const removes = ({ attributes }: Block) =>
      JSON.stringify(attributes.get('from') ?? '').includes(`${parseAddress(address).name}"`);
    const removed = when === 'destroy' ? this.modules.flatMap(({ Key }) => this.blocks(Key, 'removed')) : [];
    return [...this.declarationsOf(address), ...removed.filter(removes)].some(
      ({ attributes, blocks }) => attributes.has('provisioner') || blocks.some(runsThen),
    );
  }

  /** The folder of the module that declares an instance, from the working directory. Module calls may share one. */
  folderOf(address: string): string {
    const key = parseAddress(address).modules.join('.');
    return this.modules.find(({ Key }) => Key === key)?.Dir ?? '.';
  }

  /** Each match of a global pattern in a module's files. */
  findText(key: string, pattern: RegExp): string[] {
    return this.#filesOf(key, CONFIGURATION).flatMap((path) => readText(path).match(pattern) ?? []);
  }

  /** Whether any configuration file holds this, be it in a comment. */
  mentions(pattern: RegExp): boolean {
    const paths = this.modules.flatMap(({ Key }) => this.#filesOf(Key, CONFIGURATION));
    return paths.some((path) => pattern.test(readText(path)));
  }

  /** Whether the configuration has any sensitive value. Only a plan shows all that is made from one. */
  marksValues(): boolean {
    const isGivenSecret = ({ Key }: InstalledModule) => {
      const path = Key.split('.');
      const call = this.blocks(path.slice(0, -1).join('.'), 'module').find(({ labels }) => labels[0] === path.at(-1));
      return this.blocks(Key, 'variable').some(
        ({ labels: [name = ''], attributes }) =>
          isTrue(attributes.get('sensitive')) && (Key === '' || call?.attributes.has(name)),
      );
    };
    const mayHideSecret = (module: InstalledModule) =>
      isGivenSecret(module) || this.mayMissBlocks(module.Key, 'variable');
    return this.mentions(/(?<!\w)sensitive\s*\(/) || this.modules.some(mayHideSecret);
  }

  #directoryOf(key: string): string | undefined {
    const module = this.modules.find(({ Key }) => Key === key);
    return module && resolve(this.invocation.line.directory, module.Dir);
  }

  /** Every file that decides what a plan holds, with the time it was last written. */
  modificationTimes(): Map<string, number> {
    const paths = [
      ...this.modules.flatMap(({ Key }) => this.#filesOf(Key, CONFIGURATION)),
      ...this.#filesOf('', /^\.terraform\.lock\.hcl$/),
      ...this.variableFiles(),
    ];
    return new Map(paths.map((path) => [path, statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0]));
  }

  /** A plan's JSON does not mark these, and shows the default in place of the value that was given. */
  ephemeralVariables(): string[] {
    return this.blocks('', 'variable')
      .filter(({ attributes }) => isTrue(attributes.get('ephemeral')))
      .flatMap(({ labels }) => labels);
  }

  /** The root variables that are marked sensitive or ephemeral. */
  sensitiveVariables(): Block[] {
    const isSecret = ({ attributes }: Block) => [attributes.get('sensitive'), attributes.get('ephemeral')].some(isTrue);
    return this.blocks('', 'variable').filter(isSecret);
  }

  /** Every value given anywhere to one of those. */
  sensitiveValues(): string[] {
    const variables = this.sensitiveVariables();
    const files = variables.length ? this.variableFiles().map(readFile) : [];
    return variables.flatMap(({ labels: [name = ''], attributes }) => {
      const fromFlags = this.invocation.values('var').filter((flag) => flag.startsWith(`${name}=`));
      const raw = [
        this.invocation.env[`TF_VAR_${name}`] ?? '',
        ...fromFlags.map((flag) => flag.slice(name.length + 1)),
      ];
      const written = [attributes.get('default'), ...files.map((file) => file.attributes.get(name))];
      const collections = raw.filter((text) => /^\s*[[{"]/.test(text)).map(parseExpression);
      const values = [...collections, ...written].flatMap((value) => value ?? []);
      return [...raw, ...values.flatMap(literalsIn), ...values.flatMap(numbersIn).map(String)];
    });
  }

  /** In the order in which terraform reads them. */
  automaticVariableFiles(): string[] {
    return [/^terraform\.tfvars(?:\.json)?$/, /\.auto\.tfvars(?:\.json)?$/].flatMap((name) =>
      this.#filesOf('', name).sort(),
    );
  }

  variableFiles(): string[] {
    const named = this.invocation.values('var-file').map((path) => resolve(this.invocation.line.directory, path));
    // A pipe, as from `-var-file=<(…)`, can be read only once.
    return [...this.automaticVariableFiles(), ...named].filter((path) => existsSync(path) && statSync(path).isFile());
  }

  #filesOf(key: string, pattern: RegExp): string[] {
    const directory = this.#directoryOf(key);
    if (!directory) return [];
    return listDirectory(directory)
      .filter((name) => pattern.test(name))
      .map((name) => join(directory, name));
  }
}

const readFile = (path: string): Block => readSource(path, readText(path));
