// What both testers ask of anything that a person is told.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { findRolesInText, splitRoles } from '../../scripts/named-in-source.js';
import { readLookFor } from '../../scripts/readme.js';
import { findFaults } from './az-checker.js';

export const BUILT_IN_ROLES = JSON.parse(readFileSync(new URL('built-in-roles.json', import.meta.url), 'utf8'));

/** Gives these words to each case of the table that is a bare log. */
export const saying = (says, cases) =>
  Object.fromEntries(
    Object.entries(cases).map(([name, given]) => [name, typeof given === 'string' ? { log: given, says } : given]),
  );

/** Asserts that the advice has the words of `says`, of which there must be some, and none of `omits`. */
export function expectWords(advice, given) {
  const says = [given.says ?? []].flat();
  if (says.length === 0 || !says.every((words) => /\w{2}/.test(words)))
    throw new Error(`Give \`says\` some words of this advice:\n${toText(advice)}`);
  expectSound(advice, given);
}

/** The same, for advice that the case has pinned in another way. */
export function expectSound(advice, { says = [], omits = [], log = '' }) {
  const text = toText(advice);
  expect(text).not.toMatch(/\bundefined\b|\[object /);
  const commands = listAzCommands(advice, log);
  expect(commands.flatMap((words) => findFaults(words, { log, text }))).toEqual([]);
  const roles = [advice.next ?? '', ...commands.flat()].flatMap(findRolesInText);
  const unknown = roles.flatMap((phrase) => splitRoles(phrase, BUILT_IN_ROLES)).filter((name) => !BUILT_IN_ROLES[name]);
  expect(unknown, 'roles that are not built in').toEqual([]);
  for (const words of [says].flat()) expect(text).toContain(words);
  for (const words of [omits].flat()) expect(text).not.toContain(words);
}

/** Asserts that each error text which the page tells people to look for is in a log of `matches`. */
export function expectLookFor(page, matches) {
  const logs = Object.values(matches).map((given) => (given.log ?? given).replace(/[\s│]+/g, ' '));
  const texts = [...readLookFor(page).matchAll(/`([^`]+)`/g)].map(([, text]) => text);
  expect(texts.filter((text) => !logs.some((log) => log.includes(text)))).toEqual([]);
}

/** Its own commands, and those in its sentences that it does not quote from the log. */
function listAzCommands({ commands = [], ...sentences }, log) {
  const inSentences = toText(sentences).match(/(?<=`)az [^`]+/g) ?? [];
  const own = inSentences.filter((line) => !log.includes(line)).map((line) => line.split(' '));
  return [...commands.filter(([program]) => program === 'az'), ...own];
}

const toText = ({ cause, reason, evidence = [], warning, next, commands = [] }) =>
  [cause, reason, ...evidence, warning, next, ...commands.map((command) => command.join(' '))]
    .filter(Boolean)
    .join('\n');
