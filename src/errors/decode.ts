import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { UserError } from '../support/errors.js';

// Control characters that no terminal output has, and bytes that are not UTF-8, except in place of a colour's escape.
const UNREADABLE = /[\0-\x06\x0e-\x1a\x1c-\x1f]|\ufffd(?!\[)/g;

/** A saved file's text. A byte order mark decides the encoding; without one it is UTF-8. Refuses what is not text. */
export function decodeText(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes);
  // As PowerShell's `>>` leaves it, when it adds to a log that another program began.
  if (text.includes('E\0r\0r\0o\0r\0:'))
    throw new UserError('all or part of it is UTF-16 with no byte order mark. Save it as UTF-8');
  const sample = text.slice(0, 8192);
  const unreadable = sample.match(UNREADABLE)?.length ?? 0;
  if (unreadable <= Math.max(2, sample.length / 10)) return text;
  throw new UserError(
    sample.startsWith('PK')
      ? 'it is a zip archive, not text. If it holds logs, unpack it. If it is a plan file, `tf heal check` reads it'
      : 'it is binary, not text, or UTF-16 with no byte order mark. Save it as UTF-8',
  );
}
