import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../../support/json.js';
import { holdsMark, type Transition } from '../../../terraform/plan.js';

/** A planned value. `unknown` has the same shape, with `true` for each part that is known only after apply. */
export interface Planned {
  value: unknown;
  unknown: unknown;
}

/**
 * `unset`: state has "", [], false or 0 where the configuration has nothing.
 * `recomputed`: that, and what Azure had computed is unknown again.
 */
export type Leniency = 'none' | 'unset' | 'recomputed';

export const afterOf = (change: Transition<unknown>): Planned => ({
  value: change.after,
  unknown: change.after_unknown,
});

export const known = (value: unknown): Planned => ({ value, unknown: false });

export const partOf = ({ value, unknown }: Planned, key: string | number): Planned => ({
  value: (value as Record<string, unknown> | null | undefined)?.[key],
  unknown: unknown === true || (unknown as Record<string, unknown> | null | undefined)?.[key],
});

/** True when each known approved value is still there, and nothing known has become unknown. */
export function fits(approved: Planned, candidate: Planned, leniency: Leniency = 'none'): boolean {
  if (approved.unknown === true) return true;
  if (candidate.unknown === true) return leniency === 'recomputed';
  const [before, after] = [approved.value ?? null, candidate.value ?? null];
  if (before === after) return true;
  if (leniency !== 'none' && areBothUnset(before, after)) return true;
  if (Array.isArray(before) && Array.isArray(after)) {
    if (before.length !== after.length) return false;
    const matches = (from: number, to: number) => fits(partOf(approved, from), partOf(candidate, to), leniency);
    // A set is printed as a list, and its order changes once an unknown member is known.
    return before.every((_, at) => matches(at, at)) || (holdsMark(approved.unknown) && pairsUp(after.length, matches));
  }
  if (isRecord(before) && isRecord(after)) return misfits(approved, candidate, leniency).length === 0;
  return isDeepStrictEqual(before, after) || isSameJson(before, after);
}

/** The keys of an object whose values do not fit. */
export function misfits(approved: Planned, candidate: Planned, leniency: Leniency): string[] {
  const found: string[] = [];
  const check = (key: string) => {
    if (!fits(partOf(approved, key), partOf(candidate, key), leniency)) found.push(key);
  };
  const given = isRecord(approved.value) ? approved.value : {};
  const wanted = isRecord(candidate.value) ? candidate.value : {};
  for (const key in given) check(key);
  for (const key in wanted) if (!(key in given)) check(key);
  if (isRecord(candidate.unknown))
    for (const key in candidate.unknown) if (!(key in given || key in wanted)) check(key);
  return found;
}

/** `false` and 0 are values: an update from either overwrites something. */
export function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isRecord(value) ? Object.keys(value).length === 0 : value === undefined || value === null || value === '';
}

const areBothUnset = (a: unknown, b: unknown) => (isEmpty(a) && isEmpty(b)) || (a === null && !b) || (b === null && !a);

/**
 * Whether each member of the approved set has its own match in the candidate. Taking the first match would not do,
 * since an unknown member matches any.
 */
function pairsUp(size: number, matches: (from: number, to: number) => boolean): boolean {
  const partners = new Map<number, number>();
  const place = (from: number, visited: Set<number>): boolean => {
    for (let to = 0; to < size; to++) {
      if (visited.has(to) || !matches(from, to)) continue;
      visited.add(to);
      const rival = partners.get(to);
      if (rival === undefined || place(rival, visited)) return Boolean(partners.set(to, from));
    }
    return false;
  };
  return Array.from({ length: size }).every((_, from) => place(from, new Set()));
}

// Providers store JSON arguments in their own spacing and key order.
function isSameJson(a: unknown, b: unknown): boolean {
  if (typeof a !== 'string' || typeof b !== 'string' || !a.startsWith('{') || /\d{16}/.test(a + b)) return false;
  try {
    return isDeepStrictEqual(JSON.parse(a), JSON.parse(b));
  } catch {
    return false;
  }
}
