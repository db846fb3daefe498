import { readFileSync } from 'node:fs';
import { closest } from 'fastest-levenshtein';
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { decodeText } from '../../errors/decode.js';
import { messageOf, UserError } from '../../support/errors.js';
import { isRecord } from '../../support/json.js';
import { retryRule, type SettingsFile, settingsFile } from './schema.js';

type Path = readonly PropertyKey[];

const NO_GRANTS = 'a settings file cannot allow that, because a pull request could then allow its own repairs. Use';

/** One settings file, read and checked, which can say on which line a key stands. */
export class SettingsDocument {
  readonly values: SettingsFile;
  readonly #lines = new LineCounter();
  readonly #document: Document;

  constructor(readonly path: string) {
    let json: unknown;
    try {
      this.#document = parseDocument(
        decodeText(readFileSync(path))
          .replace(/\r(?!\n)/g, '\n')
          .replaceAll('\u00a0', ' '),
        {
          lineCounter: this.#lines,
          prettyErrors: false,
        },
      );
      json = this.#document.errors.length ? {} : (this.#document.toJS() ?? {});
    } catch (error) {
      throw new UserError(`cannot read ${path}: ${messageOf(error)}`);
    }
    const [syntax] = this.#document.errors;
    const why =
      syntax?.code === 'MULTIPLE_DOCS'
        ? 'expected one document, and a second starts here.'
        : `not valid YAML: ${syntax?.message}`;
    if (syntax) throw new UserError(`${path}:${this.#lines.linePos(syntax.pos[0]).line}: ${why}`);
    if (!isRecord(json)) throw new UserError(`${path}:1: expected settings, each as "key: value".`);
    if (json.mode === 'auto' || json.mode === 'reviewed')
      throw this.mistake(['mode'], `${NO_GRANTS} --heal=${json.mode} or TF_HEAL`);
    if ('allow' in json) throw this.mistake(['allow'], `${NO_GRANTS} --heal-allow or TF_HEAL_ALLOW`);
    const ofOneRun = ['deadline', 'report', 'plan-out'].find((key) => Object.hasOwn(json, key));
    if (ofOneRun)
      throw this.mistake([ofOneRun], `this is set for each run, and not in the settings file. Use --heal-${ofOneRun}`);
    // A key whose entries are all commented out sets nothing. Scopes are the exception: that would lift the limit.
    const isSet = ([key, value]: [string, unknown]) =>
      value !== null || key === 'scopes' || !(key in settingsFile.shape);
    const { data, error } = settingsFile.safeParse(Object.fromEntries(Object.entries(json).filter(isSet)));
    if (!data) throw this.#explain(error.issues.find(({ code }) => code === 'unrecognized_keys') ?? error.issues[0]);
    this.values = data;
  }

  mistake(path: Path, message: string): UserError {
    const key = path
      .map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
      .join('')
      .slice(1);
    return new UserError(`${this.path}:${this.#lineOf(path)}: ${key}: ${message}.`);
  }

  unknown(path: Path, word: string, kind: string, valid: readonly string[]): UserError {
    return this.mistake(path, `"${word}" is not ${kind}; the nearest is "${closest(word.toLowerCase(), [...valid])}"`);
  }

  #explain(issue: z.core.$ZodIssue | undefined): UserError {
    const path = issue?.path ?? [];
    if (issue?.code === 'unrecognized_keys') {
      const [key = ''] = issue.keys;
      return this.unknown(
        [...path, key],
        key,
        'a setting',
        Object.keys((path.length ? retryRule : settingsFile).shape),
      );
    }
    if (issue?.code === 'invalid_value')
      return this.unknown(path, String(this.#document.getIn(path)), 'a value of it', issue.values.map(String));
    return this.mistake(path, issue?.message ?? 'not valid');
  }

  #lineOf(path: Path): number {
    const parent: unknown = this.#document.getIn(path.slice(0, -1), true);
    const key = isMap(parent)
      ? parent.items.find((pair) => isScalar(pair.key) && String(pair.key.value) === path.at(-1))?.key
      : undefined;
    const node = [key, this.#document.getIn(path, true), parent].find(isNode);
    return this.#lines.linePos(node?.range?.[0] ?? 0).line;
  }
}
