import { resolve } from 'node:path';
import { writeValue } from '../hcl/write.js';
import { readText } from '../support/files.js';
import { SHORTEST_PHRASE } from '../support/phrases.js';
import { Secrets } from '../support/secrets.js';
import { scalarsIn } from '../support/values.js';
import type { SavedPlan } from '../terraform/saved-plan.js';
import { findSensitiveValues } from '../terraform/sensitive.js';
import type { Sources } from '../terraform/sources.js';

const SHORTEST_LINE = 16;
// client_secret = "…", sensitive("…")
const WRITTEN_SECRET =
  /(?<=(?:secret|password|token|(?:access|private|primary|shared)_key)\w*"?\s*[=:]\s*(?:\{\s*value\s*=\s*)?"|\bsensitive\(\s*")(?!\$\{)(?:[^"\\]+|\\.)+/gi;
// A key with its `=`, a quoted string, or any other word.
const TOKEN = /([\w-]+\s*=(?=\s|["[{]))|"((?:[^"\\]+|\\.)*)"?|[^\s=,:#/*{}[\]()"]+/g;
const COMMENT = /^\s*[#/]/;
const HEREDOC = /<<-?([\w-]+)\r?\n([^]*?)^\s*\1\s*$/gm;
const PLAIN_WORD = /^[A-Za-z][a-z'_-]*\.?$/;

/**
 * What a patch must neither write nor show. The run's own list will not do: to mask an error it takes every string in
 * a sensitive JSON argument for a secret, the plain ones that Azure returns too.
 */
export class Hidden {
  readonly #values: Set<string>;
  readonly #asWritten: string[];
  readonly #secrets: Secrets;

  constructor(
    private readonly sources: Sources,
    private readonly saved: SavedPlan | undefined,
  ) {
    const planned = saved ? [...findSensitiveValues(saved.plan), ...saved.archive.state.sensitiveValues()] : [];
    this.#values = new Set([...sources.sensitiveValues(), ...planned].filter(Boolean));
    this.#secrets = new Secrets(sources.invocation.env);
    for (const value of this.#values) {
      // A diff shows a heredoc line by line.
      const lines = value.includes('\n') ? value.split('\n').map((line) => line.trim()) : [];
      for (const text of [value, ...lines.filter(({ length }) => length >= SHORTEST_LINE)])
        this.#secrets.addCredential(text);
    }
    this.#asWritten = [...this.#values]
      .map((value) => (value.length < SHORTEST_PHRASE ? writeValue(value) : writeValue(value).slice(1, -1)))
      .map((value) => value.toLowerCase());
  }

  /** Unlike masking, this looks inside Azure ids too. */
  isIn(code: string): boolean {
    const lower = code.toLowerCase();
    return this.#asWritten.some((value) => lower.includes(value)) || this.#secrets.mask(code) !== code;
  }

  isVariableFile(path: string): boolean {
    return this.sources.variableFiles().includes(resolve(this.sources.invocation.line.directory, path));
  }

  /**
   * Masks a line of this file. Terraform prints lines of the configuration, and never those of a variable file, so
   * there a value is shown only if the plan shows it too, or tf has just written it.
   */
  maskFor(path: string, written: readonly string[]): (line: string) => string {
    const maskKnown = (line: string) => this.#secrets.mask(line).replace(WRITTEN_SECRET, '***');
    if (!this.isVariableFile(path)) return maskKnown;
    const changes = this.saved?.plan.resource_changes ?? [];
    const planned = changes.flatMap(({ address, change }) => [address, ...scalarsIn(change.after)]);
    const shown = [...written, ...planned.filter((value) => !this.#values.has(value))];
    const isShown = (value: string) => !this.#values.has(value) && shown.some((text) => text.includes(value));
    const marked = this.sources.sensitiveVariables().flatMap(({ labels }) => labels);
    const maskToken = (token: string, key?: string, quoted?: string) =>
      key || PLAIN_WORD.test(token) || isShown(quoted ?? token) ? token : '***';
    const heredocs = [...readText(resolve(this.sources.invocation.line.directory, path)).matchAll(HEREDOC)];
    const inHeredocs = new Set(
      heredocs.flatMap(([, , body = '']) => body.match(/\S.*/g) ?? []).map((text) => text.trim()),
    );
    const isWhollyHidden = (line: string) =>
      COMMENT.test(line) || inHeredocs.has(line.trim()) || marked.includes(line.split('=')[0]?.trim() ?? '');
    return (line) => (isWhollyHidden(line) ? '***' : maskKnown(line).replace(TOKEN, maskToken));
  }
}
