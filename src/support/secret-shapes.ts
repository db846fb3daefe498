// Secrets that nobody has marked, known by how they are written.
import type { Range } from './phrases.js';

const NAME = String.raw`(?:password|passwd|pwd|secret|token|signature|(?:\b|u0026|%26)sig|(?:account|access|api|primary|secondary|shared|subscription|instrumentation|private|ssh)[_-]?key)`;
const QUOTED = String.raw`\\*"[^"]+"|'[^']+'|\{[^}]+\}`;
// A value may hold spaces if a semicolon ends it. Otherwise it ends with the word, less the sentence's own marks.
const BARE = String.raw`[^;"'\s][^;"'\n]{0,200}(?=;)|[^\s;"]*[^\s;"',.)\\]`;
// In a printed command, the value of a variable comes from the shell.
const FROM_SHELL = String.raw`"\$\{|'\+\(`;

// In each, the first group is the secret, and ends the match.
const CREDENTIALS = [
  /\b(eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*)/g,
  /\b(?:Bearer|Authorization: Basic) ([\w.~+/=-]{16,})/g,
  /PRIVATE KEY-----([^-]{16,})/g,
  // The user may be a token too, but not in abfss://container@account or ssh://git@host.
  /\bhttps?:\/\/([^\s/"]+)(?=@)/gi,
  /:\/\/[^\s/:@]*:([^\s/"]+)(?=@)/g,
  // A part of a connection string or a SAS, and a member of JSON.
  new RegExp(`${NAME}(?:=|%3D)(?!${FROM_SHELL})(${QUOTED}|${BARE})`, 'gi'),
  new RegExp(String.raw`${NAME}\\*": ?\\*"([^"]*[^"\\])`, 'gi'),
];

const LONG_QUERY_VALUE = /(?:[?&]|\\u0026)(?!api-version=|ref=)[\w-]+=([\w%+/=.~-]{11,}[\w=])/g;

export const findCredentials = (text: string): Range[] => CREDENTIALS.flatMap((shape) => findSecrets(shape, text));

/** A server may take a token under any name. */
export const findLongQueryValues = (text: string): Range[] => findSecrets(LONG_QUERY_VALUE, text);

const findSecrets = (shape: RegExp, text: string) =>
  [...text.matchAll(shape)].map(({ 0: whole, 1: secret = '', index }): Range => {
    const end = index + whole.length;
    return [end - secret.length, end];
  });
