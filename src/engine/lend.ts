import { thaw } from '../support/json-reader.js';
import type { Plan } from '../terraform/plan.js';
import { State } from '../terraform/state.js';
import type { Settings } from './ports/settings.js';

const copies = new WeakMap<object, object>();

/** State and plans are frozen. A team's own code may sort a list in place, so it gets a copy. */
export function lend<T extends State | Plan | undefined>(value: T, id: string, settings: Settings): T {
  const isOwn = [...settings.ownPlaybooks, ...settings.ownDiagnoses].some((own) => own.id === id);
  if (!value || !isOwn) return value;
  if (!copies.has(value)) copies.set(value, value instanceof State ? value.thaw() : thaw(value));
  return copies.get(value) as T;
}
