import { remember } from './values.js';

export type Range = [start: number, end: number];

export const SHORTEST_PHRASE = 6;
const LONGEST_PIECE = 256;

/**
 * Many texts to look for at once. A search takes time by the length of what is searched, however many or long the
 * phrases are. A long phrase is kept and found as its pieces, so most of it is found even where it was cut short.
 */
export class Phrases {
  readonly #pieces = new Set<string>();
  readonly #lengthsByStart = new Map<number, Set<number>>();

  /** One that is shorter than `SHORTEST_PHRASE` is ignored. */
  add(phrase: string): void {
    if (phrase.length < SHORTEST_PHRASE) return;
    const count = Math.ceil(phrase.length / LONGEST_PIECE);
    const edge = (index: number) => Math.floor((index * phrase.length) / count);
    for (let index = 0; index < count; index++) {
      const piece = phrase.slice(edge(index), edge(index + 1));
      let hash = 0;
      for (let at = 0; at < SHORTEST_PHRASE; at++) hash = roll(hash, piece.charCodeAt(at));
      this.#pieces.add(piece);
      remember(this.#lengthsByStart, hash, () => new Set()).add(piece.length);
    }
  }

  delete(phrase: string): void {
    this.#pieces.delete(phrase);
  }

  /** Every place where one stands, those that overlap too. */
  *findIn(text: string): Generator<Range> {
    if (this.#pieces.size === 0) return;
    for (let at = 0, hash = 0; at < text.length; at++) {
      hash = roll(hash, text.charCodeAt(at));
      const start = at + 1 - SHORTEST_PHRASE;
      const lengths = this.#lengthsByStart.get(hash);
      if (!lengths || start < 0) continue;
      for (const length of lengths) {
        const end = start + length;
        if (end <= text.length && this.#pieces.has(text.slice(start, end))) yield [start, end];
      }
    }
  }
}

/** A hash of the last six characters: each moves five bits up, and so leaves the thirty that are kept. */
const roll = (hash: number, code: number) => ((hash << 5) ^ code) & 0x3fffffff;
