import { MASKS } from './masks.js';
import { Phrases, type Range, SHORTEST_PHRASE } from './phrases.js';
import { findCredentials, findLongQueryValues } from './secret-shapes.js';
import { scalarsIn } from './values.js';

const SHORTEST_WORD = 4;
const CREDENTIAL_VARIABLE = /SECRET$|PASSWORD$|TOKEN$|ACCESS_KEY$|^ARM_CLIENT_CERTIFICATE$|^TF_TOKEN_/;
const AZURE_ID = /\/subscriptions\/[\da-fA-F-]{36}[\w./()|-]*/g;
const ADDRESS_OR_GUID =
  /\b(?:module|[a-z\d]+_\w+)(?:\.[\w-]+(?:\[[^\]\s]*\])?){1,50}|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;
const PLAIN_WORD = /^[a-z]{1,12}$/;
const ALPHANUMERIC = /[\p{L}\p{N}]/u;
const QUOTE = /["'`\\]/;

/** Fields that a shell or a program reads. A short word there is not a secret, and masking it would break them. */
const EXACT_FIELDS = new Set(['command', 'commands', 'undo', 'action', 'facts', 'file']);

/** The values that must not appear in anything tf prints, journals or reports. */
export class Secrets {
  readonly #credentials = new Phrases();
  readonly #sensitive = new Phrases();
  /** Plain words from inside a sensitive JSON value. Such a one may also be a word of a command, or a key in an address. */
  readonly #words = new Phrases();
  readonly #short = new Set<string>();
  readonly #spared = new Phrases();
  /** Each sensitive value that was ever added, in each of its forms. */
  readonly #learned = new Set<string>();

  constructor(env: NodeJS.ProcessEnv) {
    MASKS.push((text) => this.mask(text));
    for (const [name, value] of Object.entries(env)) {
      if (value && CREDENTIAL_VARIABLE.test(name)) this.addCredential(value);
    }
  }

  addCredential(value: string): void {
    for (const form of listForms(value)) this.#add(this.#credentials, form);
  }

  addSensitive(values: Iterable<string>): void {
    for (const value of values) {
      if (this.#learned.has(value)) continue;
      const parts = scalarsInJson(value);
      for (const word of parts.filter((part) => PLAIN_WORD.test(part))) this.#add(this.#words, word);
      this.withhold([value, ...parts.filter((part) => !PLAIN_WORD.test(part))]);
    }
  }

  /**
   * Stops masking these Azure ids, and sensitive values that are whole segments of them. Terraform prints ids in
   * its own progress lines, and an undo command with a masked id restores nothing.
   */
  release(ids: readonly string[]): void {
    for (const id of ids) this.spare(id);
    for (const segment of ids.flatMap((id) => id.split(/[/|]/))) {
      this.#sensitive.delete(segment);
      this.#short.delete(segment);
    }
  }

  /** An error may quote the secret alone where tf knows only a longer string that holds it. Plain words and GUIDs stay. */
  addPartsQuotedIn(texts: readonly string[]): void {
    const words = new Phrases();
    for (const word of texts.flatMap((text) => text.split(/[.:]{0,3}(?:[\s"',;()[\]{}\\]+|$)/))) {
      if (!/^(?:[a-z.]*|[\da-f-]{36})$/i.test(word)) words.add(word);
    }
    const parts = new Set<string>();
    for (const known of this.#learned) for (const range of words.findIn(known)) parts.add(known.slice(...range));
    this.withhold([...parts]);
  }

  /** Masks the whole of texts that may quote a secret which tf does not know. */
  withhold(texts: readonly string[]): void {
    for (const form of texts.flatMap(listForms)) {
      if (!this.#learned.has(form)) this.#add(this.#sensitive, form);
      this.#learned.add(form);
    }
  }

  /** An address, an id or a path stays whole, though a word in it is also a sensitive value. */
  spare(name: string): void {
    this.#spared.add(name);
  }

  mask(text: string): string {
    const likely = [...this.#words.findIn(text), ...this.#findShort(text), ...findLongQueryValues(text)];
    return this.#hide(text, [...this.#findSure(text), ...likely]);
  }

  /** A copy of a JSON value with every string masked, but for the fields named in `keep`. */
  maskAll<T>(value: T, keep: ReadonlySet<string> = new Set()): T {
    const exact = new WeakSet<object>();
    const mask = (text: string, isExact: boolean) =>
      isExact ? this.#hide(text, this.#findSure(text)) : this.mask(text);
    function replace(this: object, key: string, item: unknown) {
      const isExact = EXACT_FIELDS.has(key) || exact.has(this);
      if (isExact && typeof item === 'object' && item) exact.add(item);
      return typeof item === 'string' && !keep.has(key) ? mask(item, isExact) : item;
    }
    return JSON.parse(JSON.stringify(value, replace)) as T;
  }

  #add(phrases: Phrases, form: string): void {
    if (form.length >= SHORTEST_PHRASE) phrases.add(form);
    else if (form.trim()) this.#short.add(form);
  }

  #findSure(text: string): Range[] {
    return [...this.#credentials.findIn(text), ...this.#sensitive.findIn(text), ...findCredentials(text)];
  }

  /** A short value counts only as a word of its own, and one as common as `1` or `true` only between quotes. */
  #findShort(text: string): Range[] {
    if (this.#short.size === 0) return [];
    const found: Range[] = [];
    for (let start = 0; start < text.length; start++) {
      const before = text.charAt(start - 1);
      if (ALPHANUMERIC.test(before)) continue;
      for (let end = start + 1; end < start + SHORTEST_PHRASE && end <= text.length; end++) {
        const [word, after] = [text.slice(start, end), text.charAt(end)];
        if (!this.#short.has(word) || ALPHANUMERIC.test(after)) continue;
        const isCommon = word.length < SHORTEST_WORD || /^(?:true|false|null)$/.test(word);
        if (!isCommon || (QUOTE.test(before) && QUOTE.test(after))) found.push([start, end]);
      }
    }
    return dropInside(found, findAll(ADDRESS_OR_GUID, text), text.length);
  }

  #hide(text: string, found: Range[]): string {
    if (found.length === 0) return text;
    const ranges = dropInside(found, [...findAll(AZURE_ID, text), ...this.#spared.findIn(text)], text.length);
    let [masked, reached] = ['', -1];
    for (const [start, end] of ranges.sort(([a], [b]) => a - b)) {
      if (start > reached) masked += `${text.slice(Math.max(reached, 0), start)}***`;
      reached = Math.max(reached, end);
    }
    return masked + text.slice(Math.max(reached, 0));
  }
}

/** Errors quote a value as Go or JSON would, up to twice over, and terraform wraps it at spaces. */
function listForms(value: string): string[] {
  const escape = (text: string) => JSON.stringify(text).slice(1, -1);
  const quoted = escape(value);
  const inGo = quoted.replace(/[<>&]/g, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`);
  return [...new Set([value, quoted, inGo, escape(quoted), escape(inGo), value.replace(/\s+/g, ' ').trim()])];
}

/** Azure quotes one parameter of a sensitive `jsonencode(…)`, not the whole of it. */
function scalarsInJson(text: string): string[] {
  try {
    return /^\s*[{[]/.test(text) ? scalarsIn(JSON.parse(text)) : [];
  } catch {
    return [];
  }
}

const findAll = (pattern: RegExp, text: string) =>
  [...text.matchAll(pattern)].map(({ 0: match, index }): Range => [index, index + match.length]);

/** Leaves out each range that lies wholly within a spared one. */
function dropInside(ranges: Range[], spared: Range[], length: number): Range[] {
  if (spared.length === 0) return ranges;
  const sparedUntil = new Uint32Array(length);
  for (const [start, end] of spared.sort(([, a], [, b]) => a - b)) sparedUntil.fill(end, start, end);
  return ranges.filter(([start, end]) => end > (sparedUntil[start] ?? 0));
}
