import { isRecord } from '../../../support/json.js';
import type { ResourceChange } from '../../../terraform/plan.js';
import { afterOf, fits, isEmpty, known, partOf, type Planned } from './values.js';

export type Path = [attribute: string, ...steps: (string | number)[]];

/** The smallest part of a resource that an update gives another value. */
export interface Difference {
  path: Path;
  before: unknown;
  after: Planned;
}

/** What an update changes, down to single tags and to the members of JSON strings. */
export function listDifferences({ change }: ResourceChange): Difference[] {
  const [before, after] = [known(change.before), afterOf(change)];
  return keysOf(before, after).flatMap((name) => compare([name], partOf(before, name), partOf(after, name)));
}

/** The part of a value at a difference's path. */
export const valueAt = (whole: Planned, path: Path): Planned =>
  path.reduce<Planned>((part, step) => partOf(openJson(part), step), whole);

/** Whether one of the differences is at this path, inside it or around it. */
export const isAmong = (path: Path, differences: readonly Difference[]): boolean =>
  differences.some((other) => other.path.every((step, index) => index >= path.length || step === path[index]));

function compare(path: Path, start: Planned, goal: Planned): Difference[] {
  if (goal.unknown !== true && ((isEmpty(start.value) && isEmpty(goal.value)) || fits(start, goal))) return [];
  const [before, after] = [openJson(start), openJson(goal)];
  const within = (step: string | number) => compare([...path, step], partOf(before, step), partOf(after, step));
  if (goal.unknown !== true) {
    const areMaps = isRecord(before.value) && (isRecord(after.value) || isEmpty(after.value));
    if (areMaps) return keysOf(before, after).flatMap(within);
    if (Array.isArray(before.value) && Array.isArray(after.value) && before.value.length === after.value.length) {
      return before.value.flatMap((_, index) => within(index));
    }
  }
  return [{ path, before: start.value, after: goal }];
}

function keysOf(before: Planned, after: Planned): string[] {
  return [...new Set([before.value, after.value, after.unknown].filter(isRecord).flatMap(Object.keys))];
}

function openJson(part: Planned): Planned {
  // JSON.parse would lose digits of a long number, and two different numbers could then look the same.
  if (typeof part.value !== 'string' || !part.value.startsWith('{') || /\d{16}/.test(part.value)) return part;
  try {
    return known(JSON.parse(part.value));
  } catch {
    return part;
  }
}
