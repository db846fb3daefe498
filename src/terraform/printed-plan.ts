import { stripVTControlCharacters } from 'node:util';
import { ADDRESS, parseAddress } from '../support/address.js';
import type { Plan, ResourceChange } from './plan.js';

/** The parts of a line of `-json` output that tell of a plan. */
export interface JsonLine {
  '@message'?: string;
  type?: string;
  change?: { action?: string; reason?: string; importing?: object; resource?: { addr?: string } };
  outputs?: Record<string, { action?: string }>;
}

const REPLACE = ['delete', 'create'];

// `  # a.b (deposed object 1f2e) will be destroyed`
const HEADING = new RegExp(String.raw`^ {1,2}# (${ADDRESS})(?: \(deposed object (\w+)\))? (.*)`, 'u');
// `      ~ tags = {`, one level inside a resource.
const CHANGED_ATTRIBUTE = /^ {4,6}(?:[-+~]|[-+]\/[-+]) "?([\w-]+)/;

// Anything further in, or the end of a value that took several lines.
const REST_OF_ATTRIBUTE = /^ {9}|^ {8}(?:[}\])]|EOT)/;

const HEADINGS: [words: RegExp, actions: string[], reason?: string][] = [
  [/^will be created/, ['create']],
  [/^will be updated in-place/, ['update']],
  [/^will be destroyed/, ['delete']],
  [/^will be read during apply/, ['read']],
  [/^will be imported/, ['no-op']],
  [/^will (?:no longer be managed|be removed from)/, ['forget']],
  [/^is tainted, so/, REPLACE, 'replace_because_tainted'],
  [/^will be replaced, as requested/, REPLACE, 'replace_by_request'],
  [/^will be replaced due to/, REPLACE, 'replace_by_triggers'],
  [/^must be replaced/, REPLACE, 'replace_because_cannot_update'],
];

const JSON_ACTIONS: Record<string, string[]> = {
  create: ['create'],
  update: ['update'],
  delete: ['delete'],
  read: ['read'],
  import: ['no-op'],
  remove: ['forget'],
  replace: REPLACE,
};

const JSON_REASONS: Record<string, string> = {
  tainted: 'replace_because_tainted',
  requested: 'replace_by_request',
  replace_triggered_by: 'replace_by_triggers',
};

/** The plan in what `terraform plan` printed. */
export function readPrintedPlan(text: string): Plan | undefined {
  const reader = new PrintedPlanReader();
  for (const line of stripVTControlCharacters(text).split(/\r?\n/)) reader.readLine(line);
  return reader.finish({ hasApplied: false });
}

/** Reads the plan that terraform printed. It has addresses and actions, and values only as text. */
export class PrintedPlanReader {
  readonly #changes: ResourceChange[] = [];
  #current: ResourceChange | undefined;
  #attributeLines: string[] | undefined;
  #actionCount = 0;
  #changesOutputs = false;
  #hasEnded = false;
  #hasFailed = false;
  #isJson = false;

  readLine(line: string): void {
    if (/^Planning failed\.|planned the following actions, but/.test(line) && !this.#hasEnded) this.#hasFailed = true;
    if (line.startsWith('Changes to Outputs:')) this.#changesOutputs = true;
    if (/^(?:Plan: \d|No changes\.|Changes to Outputs:)/.test(line)) this.#end(line);
    if (this.#hasEnded) return;

    const [, address, deposed, words = ''] = HEADING.exec(line) ?? [];
    if (address) {
      const [, actions, reason] = HEADINGS.find(([pattern]) => pattern.test(words)) ?? [];
      this.#current = actions && this.#add(address, actions, reason, deposed);
    }
    if (!this.#current) return;
    if (words === 'will be imported' || /^ {2}# \((?:imported from|will be imported first)/.test(line)) {
      this.#current.change.importing = {};
    }
    const attribute = CHANGED_ATTRIBUTE.exec(line)?.[1];
    if (attribute) this.#attributeLines = (this.#current.printedLines ??= {})[attribute] ??= [];
    else if (line && !REST_OF_ATTRIBUTE.test(line)) this.#attributeLines = undefined;
    // Terraform lines up the equals signs of whichever attributes it prints.
    if (line) this.#attributeLines?.push(line.replace(/(?<=\S) +=/, ' ='));
  }

  readJson({ type, change, outputs, '@message': message = '' }: JsonLine): void {
    this.#isJson = true;
    if (type === 'change_summary') this.#end(message);
    if (type === 'outputs') {
      this.#changesOutputs ||= Object.values(outputs ?? {}).some(({ action }) => action !== 'noop');
    }
    const [address, actions] = [change?.resource?.addr, JSON_ACTIONS[change?.action ?? '']];
    if (type !== 'planned_change' || !address || !actions) return;
    const added = this.#add(address, actions, JSON_REASONS[change?.reason ?? '']);
    if (change?.importing) added.change.importing = {};
  }

  /** Undefined unless the plan is whole. Under `-json` a failed plan reads like any other, until something is applied. */
  finish({ hasApplied }: { hasApplied: boolean }): Plan | undefined {
    if (!this.#hasEnded || this.#hasFailed || (this.#isJson && !hasApplied)) return undefined;
    return {
      isPrinted: true,
      resource_changes: this.#changes,
      output_changes: this.#changesOutputs ? { some: { actions: ['update'] } } : {},
      action_invocations: Array.from({ length: this.#actionCount }, () => ({ address: 'An action' })),
    };
  }

  #add(address: string, actions: string[], reason?: string, deposed?: string): ResourceChange {
    const { mode, type } = parseAddress(address);
    const change = { address, mode, type, deposed, action_reason: reason, change: { actions } };
    this.#changes.push(change);
    return change;
  }

  #end(summary: string): void {
    if (!this.#hasEnded) this.#actionCount = Number(/Actions: (\d+) to invoke/.exec(summary)?.[1] ?? 0);
    this.#hasEnded = true;
  }
}
