// A later run cannot see two kinds of unfinished work. It passes over a failed update that state shows as done, and it
// replaces a half-made object. --heal-finish names them to that run, as ADDRESS or ADDRESS.ATTRIBUTE.
import { kindOf } from '../../actions/index.js';
import { toDiagnostic } from '../../errors/diagnostic.js';
import type { Repair } from '../../playbook-api/index.js';
import { forcedUpdateOf } from '../../providers/adapters.js';
import { parseAddress } from '../../support/address.js';
import { quoteFlag } from '../../support/shell.js';
import { Stop } from '../../support/stop.js';
import { groupBy } from '../../support/values.js';
import { findChange } from '../../terraform/plan.js';
import type { State } from '../../terraform/state.js';
import { listChanged } from '../approval/rules/failed-update.js';
import { toListFlag } from '../ports/settings.js';
import type { Run } from '../run/run.js';

/** Records the failures of an earlier run that these names stand for. The playbooks then repair them as any other. */
export async function takeUpUnfinished({ history, cache }: Run, names: string[]): Promise<void> {
  if (names.length === 0) return;
  const state = await cache.state();
  const parsed = names.map((name) => parseName(name, state));
  for (const [address, group] of groupBy(parsed, (one) => one.address)) {
    const error = toDiagnostic({ summary: 'An earlier run left it unfinished.', address });
    const named = group.flatMap(({ attribute }) => attribute ?? []);
    const taintedId = state.get(address)?.isTainted ? state.get(address)?.id : undefined;
    const operation = taintedId === undefined ? 'update' : 'create';
    history.record([{ kind: 'failed-earlier', address, operation, error, named, taintedId }]);
  }
}

function parseName(name: string, state: State): { address: string; attribute?: string } {
  if (state.get(name)?.mode === 'managed') return { address: name };
  const [, address = '', attribute = ''] = /^(.*)\.(\w+)$/s.exec(name) ?? [];
  const instance = state.get(address);
  if (instance?.mode === 'managed' && attribute in instance.attributes && attribute !== 'id')
    return { address, attribute };
  const reason = `--heal-finish names ${name}, which is neither a resource instance in state nor an attribute of one.`;
  throw new Stop({ code: 'refused', reason, next: 'Correct the name, or leave it out.' });
}

/** What --heal-finish must name, for a later run to finish the change that failed at this address. */
export function nameUnfinished({ history, approval }: Run, address: string): string[] {
  const { failure } = history.of(address);
  if (failure?.operation !== 'update') return [address];
  const update = failure.sent ?? (approval.plan && findChange(approval.plan, address));
  const attributes = failure.unsent?.length ? failure.unsent : (failure.named ?? (update ? listChanged(update) : []));
  return nameAttributes(address, attributes);
}

/** What --heal-finish must name, for a later run to send these attributes again. */
export function nameAttributes(address: string, attributes: readonly string[]): string[] {
  const names = attributes.filter((name) => name !== 'id').map((name) => `${address}.${name}`);
  return names.length && !forcedUpdateOf(parseAddress(address).type)?.finishesCreate ? names : [address];
}

/** Whether a repair finishes work of either kind. */
export function finishesChange({ history }: Run, { finding: { address, diagnostic }, actions }: Repair): boolean {
  const { failure, taintedIds } = history.of(address ?? '');
  const keepsObject = actions.some((action) => kindOf(action).phase === 'before-plan');
  return failure?.operation === 'update' ? !diagnostic : failure !== undefined && taintedIds.length > 0 && keepsObject;
}

export const toFinishFlag = ({ settings }: Run, names: readonly string[]): string =>
  quoteFlag(toListFlag('finish', names, settings));
