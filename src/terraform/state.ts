import { readFileSync, statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { quoteHcl } from '../support/address.js';
import { JsonReader } from '../support/json-reader.js';
import { freezeAll, stringifyJson } from '../support/json.js';
import { asString, groupBy, scalarsIn } from '../support/values.js';
import { requireWithinLimit } from './limits.js';

interface StoredInstance {
  index_key?: string | number;
  deposed?: string;
  status?: string;
  attributes?: Record<string, unknown>;
  dependencies?: string[];
  create_before_destroy?: boolean;
  sensitive_attributes?: { type: string; value: string | { value: string | number } }[][];
}

interface StoredResource {
  module?: string;
  mode: 'managed' | 'data';
  type: string;
  name: string;
  provider: string;
  instances: StoredInstance[];
}

interface StoredState {
  version: number;
  terraform_version?: string;
  encryption_version?: string;
  serial: number;
  lineage: string;
  outputs?: Record<string, { value: unknown; sensitive?: boolean }>;
  resources?: StoredResource[];
}

export interface Instance {
  address: string;
  mode: 'managed' | 'data';
  type: string;
  provider: string;
  id: string | undefined;
  /** Its create failed half way, so terraform would replace it. */
  isTainted: boolean;
  attributes: Readonly<Record<string, unknown>>;
  /** The blocks that it depended on when it was last applied. */
  dependsOn: readonly string[];
  /** It has `create_before_destroy`, or something that depends on it has. */
  isCreatedFirst: boolean;
}

interface Entry {
  instance: Instance;
  resource: StoredResource;
  stored: StoredInstance;
}

/** A state that has been parsed already. */
interface Parsed {
  /** Undefined before the first apply. */
  document: unknown;
  /** The bytes that it came from, where a backup may need them. */
  toBytes?: () => Buffer;
}

/** Terraform's state, for reading. */
export class State {
  protected document: StoredState;
  readonly #toBytes: Parsed['toBytes'];
  #entries: Map<string, Entry> | undefined;
  #deposed: Instance[] | undefined;
  #byId: Map<string, Instance[]> | undefined;

  /** A text is empty before the first apply. */
  constructor(source: string | Parsed) {
    const { document, toBytes } = typeof source === 'string' ? parse(Buffer.from(source)) : source;
    this.document = document === undefined ? { version: 4, serial: 0, lineage: '' } : (document as StoredState);
    this.#toBytes = toBytes;
  }

  get text(): string {
    return this.toBytes().toString();
  }

  get serial(): number {
    return this.document.serial;
  }

  get lineage(): string {
    return this.document.lineage;
  }

  /** `state pull` writes its own version here, whichever wrote the state. */
  get terraformVersion(): string | undefined {
    return this.document.terraform_version;
  }

  /** Of a file that OpenTofu has encrypted, only the serial and the lineage can be read. */
  get isEncrypted(): boolean {
    return this.document.encryption_version !== undefined;
  }

  get instances(): Instance[] {
    return [...this.entries.values()].map(({ instance }) => instance);
  }

  /** The old objects of `create_before_destroy` replacements, still to be deleted. */
  get deposed(): readonly Instance[] {
    this.#deposed ??= (this.document.resources ?? []).flatMap((resource) =>
      resource.instances.filter(({ deposed }) => deposed).map((stored) => describe(resource, stored)),
    );
    return Object.freeze(this.#deposed);
  }

  get(address: string): Instance | undefined {
    return this.entries.get(address)?.instance;
  }

  /** The managed instances, deposed ones too, that hold this Azure id. */
  findOwners(id: string): Instance[] {
    const managed = () => [...this.instances, ...this.deposed].filter(({ mode }) => mode === 'managed');
    this.#byId ??= groupBy(managed(), (instance) => comparableId(instance.id ?? ''));
    return [...(this.#byId.get(comparableId(id)) ?? [])];
  }

  /** False when somebody wrote state between the two. A state never written has no lasting lineage. */
  isSameVersion(other: State): boolean {
    const isBlank = (state: State) => state.serial === 0 && state.entries.size === 0;
    return (isBlank(this) && isBlank(other)) || (this.serial === other.serial && this.lineage === other.lineage);
  }

  /** The same resources and outputs, whatever the version. */
  holdsSameAs(other: State): boolean {
    const contentOf = ({ document }: State) => [document.resources ?? [], document.outputs ?? {}];
    return isDeepStrictEqual(contentOf(this), contentOf(other));
  }

  /** Whether the other is this state, or a later version of it. */
  isAncestorOf(other: State): boolean {
    return this.serial === 0 || (this.lineage === other.lineage && this.serial <= other.serial);
  }

  /** The same resources as another version of a state. By default it is one that no backend holds. */
  toCopy(
    { lineage, serial }: { lineage: string; serial: number } = { lineage: crypto.randomUUID(), serial: 1 },
  ): StateDraft {
    return new StateDraft({ document: { ...this.document, lineage, serial } });
  }

  /** This very version, to edit. */
  toDraft(): StateDraft {
    return new StateDraft({ document: this.document, toBytes: this.#toBytes });
  }

  /** As it was read, before any edit. */
  toBytes(): Buffer {
    return this.#toBytes?.() ?? Buffer.from(stringifyJson(this.document));
  }

  sensitiveValues(): string[] {
    const outputs = Object.values(this.document.outputs ?? {}).filter(({ sensitive }) => sensitive);
    const instances = (this.document.resources ?? []).flatMap((resource) => resource.instances);
    const attributes = instances.flatMap((stored) =>
      (stored.sensitive_attributes ?? []).map((path) =>
        path.reduce<unknown>(
          (value, step) =>
            (value as Record<string, unknown> | undefined)?.[
              typeof step.value === 'object' ? step.value.value : step.value
            ],
          stored.attributes,
        ),
      ),
    );
    return scalarsIn([outputs.map(({ value }) => value), attributes]);
  }

  /** Made on first use, since most versions of state are only asked for their serial. */
  protected get entries(): Map<string, Entry> {
    if (this.#entries) return this.#entries;
    this.#entries = new Map();
    for (const resource of this.document.resources ?? []) {
      for (const stored of resource.instances.filter(({ deposed }) => !deposed)) {
        const instance = describe(resource, stored);
        this.#entries.set(instance.address, { instance, resource, stored });
      }
    }
    return this.#entries;
  }
}

export function readStateFile(path: string): State {
  requireWithinLimit('state', statSync(path).size);
  return new State(parse(readFileSync(path)));
}

/** A copy of state to edit and push. Whatever is not edited goes back as it came. */
export class StateDraft extends State {
  isChanged = false;

  constructor(source: string | Parsed) {
    super(source);
    // The lists become its own. The instances in them stay shared with other versions, so an edit replaces one.
    const { resources } = this.document;
    this.document = { ...this.document };
    this.document.resources &&= resources?.map((resource) => ({ ...resource, instances: [...resource.instances] }));
  }

  /** Takes the instance as terraform recorded it in another state: a backup, or a plan that imports it. */
  copyFrom(source: StateDraft, address: string): boolean {
    const entry = source.entries.get(address);
    if (!entry || this.entries.has(address)) return false;
    const resources = (this.document.resources ??= []);
    let resource = resources.find((candidate) => blockAddress(candidate) === blockAddress(entry.resource));
    if (!resource) resources.push((resource = { ...entry.resource, instances: [] }));
    resource.instances.push(entry.stored);
    this.entries.set(address, { ...entry, resource });
    this.document.terraform_version ??= source.terraformVersion;
    return (this.isChanged = true);
  }

  setAttribute(address: string, name: string, value: unknown): void {
    const entry = this.entries.get(address);
    const attributes = entry?.stored.attributes;
    if (!attributes || !(name in attributes)) throw new Error(`${address} has no attribute ${name} in state`);
    this.#replace(entry, { ...entry.stored, attributes: { ...attributes, [name]: value } });
  }

  untaint(address: string): void {
    const entry = this.entries.get(address);
    if (entry?.stored.status !== 'tainted') throw new Error(`${address} is not tainted`);
    const stored = { ...entry.stored };
    delete stored.status;
    this.#replace(entry, stored);
  }

  remove(address: string): void {
    const entry = this.entries.get(address);
    if (!entry) return;
    entry.resource.instances = entry.resource.instances.filter((stored) => stored !== entry.stored);
    this.document.resources = this.document.resources?.filter(({ instances }) => instances.length > 0);
    this.entries.delete(address);
    this.isChanged = true;
  }

  /** Makes this a draft of the version after that one. */
  follow({ serial }: State): void {
    this.document.serial = serial;
  }

  /** One serial on, so that terraform refuses the push if anyone else has written since the pull. */
  toNextVersion(): string {
    return stringifyJson({ ...this.document, serial: this.serial + 1, lineage: this.lineage || crypto.randomUUID() });
  }

  #replace({ resource, stored: old, instance }: Entry, stored: StoredInstance): void {
    resource.instances[resource.instances.indexOf(old)] = stored;
    this.entries.set(instance.address, { instance: describe(resource, stored), resource, stored });
    this.isChanged = true;
  }
}

const parse = (bytes: Buffer): Parsed => ({ document: new JsonReader().add(bytes).finish(), toBytes: () => bytes });

// Cross-tenant role assignments add `|tenant`, and azapi may add `?api-version=`.
const comparableId = (id: string) => id.toLowerCase().replace(/(?<=\/roleassignments\/[^/|]+)\|.*|\?.*/, '');

function blockAddress({ module, mode, type, name }: StoredResource): string {
  return `${module ? `${module}.` : ''}${mode === 'data' ? 'data.' : ''}${type}.${name}`;
}

function describe(resource: StoredResource, stored: StoredInstance): Instance {
  const { index_key: key, status, attributes = {}, dependencies: dependsOn = [] } = stored;
  const suffix = key === undefined ? '' : `[${typeof key === 'string' ? quoteHcl(key) : key}]`;
  const { mode, type, provider } = resource;
  const address = blockAddress(resource) + suffix;
  return freezeAll({
    address,
    mode,
    type,
    provider,
    id: asString(attributes.id),
    isTainted: status === 'tainted',
    attributes,
    dependsOn,
    isCreatedFirst: stored.create_before_destroy === true,
  });
}
