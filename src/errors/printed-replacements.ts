import { ADDRESS } from '../support/address.js';
import type { DiagnosticParts } from './diagnostic.js';

const HEADING = new RegExp(String.raw`^\s*# (${ADDRESS}) (must be replaced|will be|is tainted|has )`, 'u');
// Terraform 0.11 put the address on the line of the symbol, and called it a new resource.
const OLD_HEADING = new RegExp(String.raw`^\s*-/\+ (${ADDRESS}(?:\.\d+)?) \(new resource required\)`, 'u');
const FORCES = /# forces replacement$|\(forces new resource\)$/;

/** Collects the forced replacements of a printed plan, each with the lines that force it. */
export class PrintedReplacements {
  readonly #replacements: { address?: string; block?: string; lines: string[] }[] = [];
  #previous = '';
  #current: string[] | undefined;

  get isInsideReplacement(): boolean {
    return this.#current !== undefined;
  }

  read(text: string): void {
    const [, address, verb = 'must be replaced'] = HEADING.exec(text) ?? OLD_HEADING.exec(text) ?? [];
    const type = /^\s*(?:-\/\+|\+\/-) (resource "[\w-]+")/.exec(text)?.[1];
    if (address) {
      this.#current = verb === 'must be replaced' ? [] : undefined;
      if (this.#current) this.#replacements.push({ address, lines: this.#current });
    } else if (type && !this.#current) {
      // The paste begins below the line that gives the address.
      this.#replacements.push({ block: type, lines: (this.#current = []) });
    } else if (text.startsWith('Plan: ')) {
      this.#current = undefined;
    } else if (FORCES.test(text)) {
      // Wrapping can leave the mark on a line of its own.
      this.#current?.push(/ (?:=|=>|->) /.test(text) ? text.trim() : `${this.#previous} ${text.trim()}`);
    }
    this.#previous = text.trim();
  }

  finish(): DiagnosticParts[] {
    return this.#replacements
      .filter(({ lines }) => lines.length > 0)
      .map(({ address, block, lines }) => ({
        kind: 'replacement',
        address,
        block,
        summary: `${address ?? block} must be replaced`,
        snippet: lines.join('\n'),
      }));
  }
}
