import {
  ARM_TYPES,
  asString,
  defineDiagnosis,
  hasCode,
  isResourceId,
  isWithin,
  operationOf,
  sameId,
  valueOf,
} from 'tf-heal';
import type { Advice, Evidence, Forecast, State, Unchecked } from 'tf-heal';
import { idsIn } from '../knowledge/ids.js';
import { Presences } from '../knowledge/presence.js';
import { cannotAsk } from '../knowledge/signals.js';
import { deletes, isOfType, listTargets, scopeOf, sendsUpdate, type Target } from '../knowledge/targets.js';
import { deleteLock, describeLock, forbids, listLocks, type ManagementLock } from './shared/locks.js';
import { subscriptionFlag } from './shared/subjects.js';
import { isFromAzure, listWith } from './shared/wording.js';

const WORDING =
  /scope\(s\) are locked|(?:resource|management|delete|CanNotDelete|ReadOnly|read-only) locks? (?:is |are |on |exists?|prevent)|(?:because of|due to|blocked by) (?:\w+ ){0,2}(?:resource|management|delete) lock|remove the lock and try again/i;

type LockedOperation = 'write' | 'delete';

interface Facts {
  operation: LockedOperation;
  scopes: string[];
}

export default defineDiagnosis<Facts>({
  id: 'scope-locked',
  title: 'A lock forbids the change',
  permissions: ['Microsoft.Authorization/locks/read'],

  recognise(diagnostic) {
    const { text } = diagnostic;
    const isLocked = hasCode(diagnostic, 'ScopeLocked', 'FailedAsResourceIsLocked') || WORDING.test(text);
    if (!isLocked || !isFromAzure(diagnostic)) return undefined;
    const said = /cannot perform (write|delete)/.exec(text)?.[1];
    const operation = (said ?? operationOf(diagnostic)) === 'delete' ? 'delete' : 'write';
    const scopes = idsIn(/are locked: '([^']+)/.exec(text)?.[1] ?? '');
    return {
      cause: `A lock on ${scopes.length ? listWith('and', scopes) : 'the resource or above it'} forbids this ${operation}.`,
      next: "Ask the lock's owner to remove it for this change, or leave the resource as it is.",
      commands: [['az', 'lock', 'list', ...subscriptionFlag(diagnostic), '--output', 'table']],
      facts: { operation, scopes },
    };
  },

  async investigate({ address, facts: { operation, scopes } }, evidence) {
    if (!scopes[0]) return undefined;
    const listed = valueOf(await listLocks(await evidence.azure(address), scopes[0]));
    const locks = listed?.filter(
      (lock) => forbids(lock, operation) && scopes.some((scope) => sameId(scope, lock.scope)),
    );
    if (!locks) return undefined;
    if (locks.length) return advise(locks, operation, await evidence.state());
    return {
      cause: `A lock on ${listWith('and', scopes)} forbade this ${operation}, and Azure no longer lists one there.`,
      next: 'Azure can enforce a deleted lock for a few more minutes. Run the command again.',
    };
  },

  async foresee(plan, evidence) {
    const targets = await listTargets(plan, evidence);
    const presences = new Presences(targets, evidence);
    // A lock that the plan deletes or changes, through any resource, may be out of the way in time.
    const lifted = targets.flatMap((target) => [target.oldId, asString(target.resource.change.after?.resource_id)]);
    const isKept = (lock: ManagementLock) => !lifted.some((id) => sameId(id, lock.id));
    const seen = targets.filter(reachesAzure).map((target) => check(target, isKept, presences, evidence));
    return (await Promise.all(seen)).flatMap((one) => one ?? []);
  },
});

function reachesAzure(target: Target): boolean {
  // A lock binds neither locks nor what has an address outside ARM, such as a secret.
  if (target.type === 'azurerm_management_lock' || isOfType(target, 'Microsoft.Authorization/locks')) return false;
  if (target.action !== 'create' && !target.oldId) return false;
  return target.action !== 'update' || sendsUpdate(target);
}

async function check(
  target: Target,
  isKept: (lock: ManagementLock) => boolean,
  presences: Presences,
  evidence: Evidence,
): Promise<Forecast | Unchecked | undefined> {
  const { address, armType, subscription, action } = target;
  const operation = deletes(target) ? 'delete' : 'write';
  const place = findPlace(target);
  // A management group cannot be locked.
  if (place?.startsWith('/providers/')) return undefined;
  if (!subscription) return { address, unchecked: 'Its subscription is not known.' };
  const listed = await listLocks(await evidence.azure(address), place ?? `/subscriptions/${subscription}`);
  if (listed.status === 'unknown') return { address, unchecked: cannotAsk(listed.reason) };

  const binding = listed.value.filter((lock) => forbids(lock, operation) && isKept(lock));
  const isAbove = (lock: ManagementLock) => !place || isWithin(place, lock.scope);
  const locks = binding.filter(
    (lock) => isAbove(lock) || (operation === 'delete' && isWithin(lock.scope, place ?? '')),
  );
  if (!locks.length) return undefined;
  // Many types are only a setting of another resource, and their delete is a write.
  if (!place || !armType)
    return { address, unchecked: 'There is a lock, and tf cannot tell whether it applies to this change.' };

  const isGrant = isOfType(target, ARM_TYPES.assignment);
  const presence = action === 'create' && !isGrant ? await presences.of(target) : undefined;
  if (presence?.status === 'found') return undefined;
  // An update may turn out to send nothing. A grant that exists is imported, and one that churns is left as it is.
  const isSure =
    operation === 'delete'
      ? (locks.some(isAbove) || isOfType(target, ARM_TYPES.group)) && !(isGrant && action === 'replace')
      : action === 'create' && presence?.status !== 'unknown' && !isGrant;
  return { address, ...advise(locks, operation, await evidence.state()), isSure, mayChange: true };
}

/** The object of the change, or else what it is known to lie in. */
function findPlace(target: Target): string | undefined {
  const name = asString(target.resource.change.after?.resource_group_name);
  const group = name && `/subscriptions/${target.subscription}/resourceGroups/${name}`;
  return [target.oldId, target.id, scopeOf(target), group].find(isResourceId);
}

function advise(locks: ManagementLock[], operation: LockedOperation, state: State): Advice {
  const owners = locks.flatMap(({ id }) => state.findOwners(id).map((owner) => owner.address));
  const cause = `This ${operation} is forbidden by ${listWith('and', locks.map(describeLock))}.`;
  if (owners.length === locks.length)
    return {
      cause,
      next: `Remove ${listWith('and', owners)} in an apply of its own first, or leave the resource as it is.`,
    };
  const next = "Ask the lock's owner to remove it for this change, and to put it back afterwards.";
  return { cause, next, commands: locks.map(deleteLock) };
}
