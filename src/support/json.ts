import { randomBytes } from 'node:crypto';
import { isSafeNumber, LosslessNumber } from 'lossless-json';

const LONG = String.raw`-?\d(?:[\d.]{15}|[\d.]*[eE][+-]?\d{3})`;
const MAY_HAVE_LONG_NUMBER = new RegExp(String.raw`[:,[]\s*${LONG}`);
const QUOTE_OR_LONG_NUMBER = new RegExp(String.raw`\\.|"|${LONG}[\d.eE+-]*`, 'g');

/** A long number passes through the built-in parser and writer as a string that begins with this. */
const MARK = randomBytes(16).toString('hex');
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');

/** `JSON.parse`, except that numbers a double cannot hold keep their digits. */
export function parseJson(text: string): unknown {
  const marked = MAY_HAVE_LONG_NUMBER.test(text) ? markLongNumbers(text) : text;
  if (marked.length === text.length) return JSON.parse(text);
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === 'string' && value.startsWith(MARK) ? new LosslessNumber(value.slice(MARK.length)) : value,
  );
}

export function stringifyJson(value: unknown): string {
  const mark = (_: string, item: unknown) => (item instanceof LosslessNumber ? MARK + item.value : item);
  return (JSON.stringify(value, mark) ?? 'null').replace(MARKED, '$1');
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);
}

function markLongNumbers(text: string): string {
  const parts: string[] = [];
  let [copied, isInString] = [0, false];
  for (const { 0: token, index } of text.matchAll(QUOTE_OR_LONG_NUMBER)) {
    if (token === '"') isInString = !isInString;
    else if (!isInString && !token.startsWith('\\') && !isSafeNumber(token)) {
      parts.push(text.slice(copied, index), `"${MARK}${token}"`);
      copied = index + token.length;
    }
  }
  return parts.join('') + text.slice(copied);
}

/** Playbooks are given the engine's own state and plans, which they must not be able to change. */
export function freezeAll<T>(value: T): T {
  if (typeof value === 'object' && !Object.isFrozen(value))
    Object.values(Object.freeze(value) as object).forEach(freezeAll);
  return value;
}
