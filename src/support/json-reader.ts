import { hash, randomBytes } from 'node:crypto';
import { isRecord, parseJson } from './json.js';

const [SPACE, QUOTE, BACKSLASH, COMMA, COLON] = [0x20, 0x22, 0x5c, 0x2c, 0x3a];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** In bytes. A smaller part costs more to look up than to hold twice. */
const SMALLEST_PART = 256;
const STEP = 2 ** 16;

/** In its parent's text, a part is a string of this and its number. */
const MARK = randomBytes(12).toString('base64url');
const parts: unknown[] = [];
const numbersByDigest = new Map<string, number>();

/**
 * Parses JSON as it arrives, and never holds its whole text. A heal reads the same values many times over: in each
 * version of state, and four times in each plan. So equal objects and lists, in any document, come back as one, frozen.
 */
export class JsonReader {
  /** The text so far, without its layout and its finished parts. */
  #text = Buffer.allocUnsafe(STEP);
  #length = 0;
  readonly #openings: number[] = [];
  #isInString = false;
  #isEscaped = false;

  add(bytes: Uint8Array): this {
    for (let start = 0; start < bytes.length; start += STEP) this.#scan(bytes.subarray(start, start + STEP));
    return this;
  }

  /** Undefined when there was nothing but white space. */
  finish(): unknown {
    return this.#length ? toValue(this.#text.toString('utf8', 0, this.#length)) : undefined;
  }

  #scan(bytes: Uint8Array): void {
    const needed = this.#length + bytes.length;
    if (needed > this.#text.length) this.#text = Buffer.concat([this.#text], 2 * needed);
    const text = this.#text;
    let length = this.#length;
    let isInString = this.#isInString;
    let isEscaped = this.#isEscaped;
    for (let index = 0; index < bytes.length; index++) {
      const byte = bytes[index] as number;
      if (isInString) {
        text[length++] = byte;
        isInString = isEscaped || byte !== QUOTE;
        isEscaped = !isEscaped && byte === BACKSLASH;
      } else if (isSpace(byte)) {
        if (length > 0 && !endsToken(text[length - 1])) text[length++] = SPACE;
      } else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
        if (text[length - 1] === SPACE) length--;
        text[length++] = byte;
        const start = this.#openings.pop() ?? length;
        if (length - start >= SMALLEST_PART)
          length = start + text.write(`"${MARK}${share(text.subarray(start, length))}"`, start);
      } else {
        if (byte === OPEN_OBJECT || byte === OPEN_LIST) this.#openings.push(length);
        isInString = byte === QUOTE;
        text[length++] = byte;
      }
    }
    [this.#length, this.#isInString, this.#isEscaped] = [length, isInString, isEscaped];
  }
}

const isSpace = (byte: number) => byte === SPACE || byte === 0x0a || byte === 0x0d || byte === 0x09;

/** After any other byte one space stays, or `1 2` would pass for a number. */
const endsToken = (byte: number | undefined) =>
  byte === SPACE || byte === COMMA || byte === COLON || byte === OPEN_OBJECT || byte === OPEN_LIST;

function share(text: Buffer): number {
  const digest = hash('sha256', text, 'binary');
  let number = numbersByDigest.get(digest);
  if (number === undefined) numbersByDigest.set(digest, (number = parts.push(toValue(text.toString())) - 1));
  return number;
}

const toValue = (text: string) => fillIn(parseJson(text));

function fillIn(value: unknown): unknown {
  if (typeof value === 'string') return value.startsWith(MARK) ? parts[Number(value.slice(MARK.length))] : value;
  if (Array.isArray(value)) value.forEach((item, index) => (value[index] = fillIn(item)));
  else if (isRecord(value)) for (const key of Object.keys(value)) value[key] = fillIn(value[key]);
  return Object.freeze(value);
}
