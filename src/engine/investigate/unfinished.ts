import { kindOf } from '../../actions/index.js';
import { toDiagnostic } from '../../errors/diagnostic.js';
import type { Repair } from '../../playbook-api/index.js';
import { forcedUpdateOf } from '../../providers/adapters.js';
import { isDisposable } from '../../providers/retry-safety.js';
import { parseAddress } from '../../support/address.js';
import { quoteFlag } from '../../support/shell.js';
import { Stop, type StopDetails } from '../../support/stop.js';
import { groupBy, unique } from '../../support/values.js';
import { effectiveChanges, findChange } from '../../terraform/plan.js';
import type { State } from '../../terraform/state.js';
import { listChanged } from '../approval/rules/failed-update.js';
import type { HistoryEvent, Ledger } from '../run/history.js';
import type { Uses } from '../parts.js';
import { findUnsent, type UnsentParts } from './unsent.js';

// A failed update that state shows as done, and a half-made object, look like anything else to a later run: it would
// pass over the first and replace the second. --heal-finish names them to that run, as ADDRESS or ADDRESS.ATTRIBUTE.

export const CANNOT_FINISH: StopDetails = {
  code: 'forbidden',
  reason: '--heal-finish needs a plan that tf can save and read: terraform 1.5 or OpenTofu, and local runs.',
  next: 'Compare the resource with Azure, and finish its change by hand.',
};

/** Takes up what an earlier run left unfinished, as if it had just failed in this one. */
export async function takeUpUnfinished({ ledger, views }: Uses<'ledger' | 'views'>, names: string[]): Promise<void> {
  if (names.length === 0) return;
  const state = await views.state();
  const parsed = names.map((name) => parseName(name, state));
  for (const [address, group] of groupBy(parsed, (one) => one.address)) {
    const error = toDiagnostic({ summary: 'An earlier run left it unfinished.', address });
    const named = group.flatMap(({ attribute }) => attribute ?? []);
    const taintedId = state.get(address)?.isTainted ? state.get(address)?.id : undefined;
    const operation = taintedId === undefined ? 'update' : 'create';
    const events: HistoryEvent[] = [
      { kind: 'failed', address, operation, error, named, taintedId },
      { kind: 'recognised', address },
    ];
    ledger.append(events);
  }
}

function parseName(name: string, state: State): { address: string; attribute?: string } {
  if (state.get(name)?.mode === 'managed') return { address: name };
  const [, address = '', attribute = ''] = /^(.*)\.(\w+)$/s.exec(name) ?? [];
  const instance = state.get(address);
  if (instance?.mode === 'managed' && attribute in instance.attributes && attribute !== 'id')
    return { address, attribute };
  throw new Stop({
    code: 'refused',
    reason: `--heal-finish names ${name}, which is neither a resource instance in state nor an attribute of one.`,
    next: 'Correct the name, or leave it out.',
  });
}

/** What --heal-finish must name, for a later run to finish the change that failed at this address. */
export function nameUnfinished({ ledger, approval }: Uses<'ledger' | 'approval'>, address: string): string[] {
  const { failure } = ledger.of(address);
  if (failure?.operation !== 'update' || forcedUpdateOf(parseAddress(address).type)?.finishesCreate) return [address];
  const update = failure.sent ?? (approval.plan && findChange(approval.plan, address));
  const attributes = failure.unsent?.length ? failure.unsent : (failure.named ?? (update ? listChanged(update) : []));
  const names = attributes.filter((name) => name !== 'id').map((name) => `${address}.${name}`);
  return names.length ? names : [address];
}

/** Whether a repair finishes a change that failed in this run, and that a later run would pass over or replace. */
export function finishesChange({ finding: { address, diagnostic }, actions }: Repair, ledger: Ledger): boolean {
  const { failure, taintedIds } = ledger.of(address ?? '');
  const keepsObject = actions.some((action) => kindOf(action).phase === 'before-plan');
  return failure?.operation === 'update' ? !diagnostic : failure !== undefined && taintedIds.length > 0 && keepsObject;
}

/** The objects that this run's failed creates left, and that a later apply would delete with whatever they hold. */
export const listHalfMade = (ledger: Ledger): string[] =>
  ledger
    .where(
      ({ failure, taintedIds, isUntainted }) => failure?.operation === 'create' && taintedIds.length && !isUntainted,
    )
    .filter((address) => !isDisposable(parseAddress(address).type));

/**
 * At the end of a run that failed: what to do about the failed updates that a plain rerun may pass over, unless `said`
 * names them. With `mayAsk`, terraform and Azure first rule out those that it would finish.
 */
export async function describePassedOver(
  uses: UnsentParts & Uses<'inquiry'>,
  mayAsk: boolean,
  said = '',
): Promise<string[]> {
  const addresses = await listPassedOver(uses, mayAsk);
  const name = (mayBeUnchanged: boolean) =>
    addresses
      .filter((address) => Boolean(uses.ledger.of(address).failure?.mayBeUnchanged) === mayBeUnchanged)
      .flatMap((address) => nameUnfinished(uses, address))
      .filter((one) => !said.includes(one));
  const [sure, doubtful] = [name(false), name(true)];
  return [
    ...(sure.length
      ? [
          `State may show a failed update as done, so that a new apply would pass over it. Give that apply ${toFinishFlag(sure)}.`,
        ]
      : []),
    ...(doubtful.length
      ? [
          `tf cannot tell whether the failed update was to change ${doubtful.join(', ')}. Give the next apply --heal-finish=NAME for each that it was to change, and for no other.`,
        ]
      : []),
  ];
}

async function listPassedOver(uses: UnsentParts & Uses<'inquiry'>, mayAsk: boolean): Promise<string[]> {
  const { ledger, views, inquiry } = uses;
  const listOpen = () =>
    ledger.where(({ failure }) => failure?.operation === 'update' && !failure.hasCompleted && !failure.isPlannedAgain);
  const found = new Set<string | null>();
  try {
    if (mayAsk && listOpen().length) {
      const state = await views.state();
      const suspects = state.instances
        .filter(({ address }) => listOpen().includes(address))
        .map(({ address, type, id }) => ({ address, type, id, isTouched: false, isTargeted: true }));
      // What a playbook finds broken in Azure, it finds after any later apply too.
      for (const { finding } of (await inquiry.examine(suspects)).verdicts) found.add(finding.address);
      const targets = listOpen().filter((address) => !found.has(address) && !ledger.of(address).failure?.unsent);
      const plan = targets.length ? await views.currentPlan({ targets, refresh: true, isOptional: true }) : undefined;
      if (plan && !plan.errored) await findUnsent(uses, plan);
    }
  } catch {
    // What could not be ruled out is named.
  }
  return listOpen().filter((address) => !found.has(address));
}

/** A new plan forgets a replacement whose trigger is done, and under the same `-replace` repeats one that is done. */
export function describeReplacements({ ledger, approval }: Uses<'ledger' | 'approval'>): string[] {
  const changes = ledger.hasBegunApplying && approval.plan ? effectiveChanges(approval.plan) : [];
  const toFlags = (reason: string, isDue: boolean) =>
    changes
      .filter((one) => one.action_reason === reason && ledger.of(one.address).isReplacementDue === isDue)
      .map(({ address }) => quoteFlag(`-replace=${address}`))
      .join(' ');
  const [due, done] = [toFlags('replace_by_triggers', true), toFlags('replace_by_request', false)];
  return [
    ...(due ? [`Give the new plan ${due}, or it may leave out that replacement.`] : []),
    ...(done ? [`Leave out ${done}, or it is replaced a second time.`] : []),
  ];
}

export const toFinishFlag = (names: readonly string[]): string => quoteFlag(`--heal-finish=${unique(names).join(',')}`);
