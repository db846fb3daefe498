// Judges whose an object is that Azure has and state lacks.
import { formatDuration, type Identity, isGuid, LOG_REACH, MINUTE, type Ownership, sameId } from 'tf-heal';
import type { Write, WrittenBy } from 'tf-heal';
import type { Provenance } from './history.js';

/** How long after its lock was taken an apply may still have run. */
export const LONGEST_APPLY = 6 * 60 * MINUTE;
const MOST_TAGS = 3;

export interface OwnershipFacts {
  history: Provenance;
  /** Undefined where tf cannot sign in. */
  identity?: Identity;
  stoppedApplySince?: number;
  /** When this run began. The stopped apply was dead by then. */
  startedAt: number;
  /** Azure accepted this object's create in an earlier attempt of this run. */
  wasCreatedByRun?: boolean;
  otherTags?: Record<string, string>;
}

/**
 * Pure. A tag that the configuration lacks is shown, and decides nothing: a policy adds tags inside the create itself,
 * and anybody who adds one afterwards is a later writer.
 */
export function judgeOwnership(facts: OwnershipFacts): Ownership {
  const { history, identity, stoppedApplySince: since, startedAt, otherTags = {} } = facts;
  const { made, later, gap } = history;
  const isInApply = ({ at }: Write) => isDuringApply(at, since);
  const isByApply = (write: Write) => isInApply(write) && compareWriter(write.by, identity) === 'same';
  const maker = compareWriter(made?.by, identity);
  const isMadeByApply = made !== undefined && isByApply(made) && made.at < startedAt;
  const laterWrite = later.findLast((write) =>
    isMadeByApply ? !isByApply(write) : compareWriter(write.by, identity) !== maker || differ(write.by, made?.by),
  );

  let owner: Ownership['owner'] = 'unknown';
  if (maker === 'other') owner = 'other';
  else if (facts.wasCreatedByRun) owner = 'this-run';
  else if (!made?.by && isNoOrphanOfOurs(facts)) owner = 'other';
  else if (isMadeByApply && !laterWrite && !gap) owner = 'stopped-apply';

  const nameOf = ({ by }: Write) => (compareWriter(by, identity) === 'same' ? 'this identity' : toLine(by?.name));
  const sentences = [];
  if (owner === 'this-run') sentences.push('An earlier attempt of this run created it.');
  else if (made?.by)
    sentences.push(
      `Created by ${nameOf(made)} on ${formatTime(made.at)}${since && made.at >= startedAt ? ', after this run began' : relateToLock(made, since, maker)}.`,
    );
  else if (made)
    sentences.push(`Created on ${formatTime(made.at)}. Azure does not say by whom${gap ? ` (${gap})` : ''}.`);
  else sentences.push(`Azure does not say who created it${gap ? ` (${gap})` : ''}.`);
  if (laterWrite?.by) sentences.push(`Changed by ${nameOf(laterWrite)} on ${formatTime(laterWrite.at)}.`);
  else if (laterWrite) sentences.push(`Changed on ${formatTime(laterWrite.at)}.`);
  else if (owner === 'unknown' && isMadeByApply) sentences.push(`Somebody may have changed it since (${gap}).`);

  const hasTags = Object.keys(otherTags).length > 0;
  return {
    owner,
    summary: [...sentences, ...(hasTags ? [describeTags(otherTags)] : [])].join(' '),
    maker: made?.by && toLine(made.by.name),
    isByThisIdentity: maker === 'same' || undefined,
    madeAt: made && new Date(made.at).toISOString(),
    otherTags: hasTags ? otherTags : undefined,
  };
}

/** Azure names no maker, as for all that is older than its log. Its dates or its writers may still rule out a stopped apply. */
function isNoOrphanOfOurs({
  history: { made, later },
  identity,
  stoppedApplySince,
  startedAt,
}: OwnershipFacts): boolean {
  const isOlder = made !== undefined && made.at < (stoppedApplySince ?? startedAt - LOG_REACH);
  const writers = later.map(({ by }) => compareWriter(by, identity));
  return isOlder || (writers.length > 0 && writers.every((writer) => writer === 'other'));
}

export const isDuringApply = (time: number, since: number | undefined): boolean =>
  since !== undefined && time >= since && time <= since + LONGEST_APPLY;

/** Azure names a program by its object id or by its application id, and a person by any of their addresses. */
export function compareWriter(
  writer: WrittenBy | undefined,
  identity: Identity | undefined,
): 'same' | 'other' | 'unsure' {
  if (!writer || !identity?.objectId) return 'unsure';
  const { objectId, clientId, userName, isProgram } = identity;
  if (writer.objectId) return sameId(writer.objectId, objectId) ? 'same' : 'other';
  const { name } = writer;
  if ([objectId, isProgram ? clientId : userName].some((own) => sameId(own, name))) return 'same';
  // A person's client id is that of the tool that they signed in with, which others use too.
  if (isGuid(name)) return clientId && !sameId(clientId, name) ? 'other' : 'unsure';
  return isProgram && /.@./.test(name) ? 'other' : 'unsure';
}

const differ = (a: WrittenBy | undefined, b: WrittenBy | undefined): boolean =>
  Boolean(a?.objectId && b?.objectId && !sameId(a.objectId, b.objectId));

function relateToLock({ at }: Write, since: number | undefined, maker: ReturnType<typeof compareWriter>): string {
  if (since === undefined) return '';
  if (!isDuringApply(at, since)) {
    if (maker !== 'same') return '';
    return at < since ? ', before the lock was taken' : ', more than six hours after the lock was taken';
  }
  const elapsed = at - since < MINUTE ? at - since : Math.round((at - since) / MINUTE) * MINUTE;
  const doubt = maker === 'same' ? '' : ', so the stopped apply may have run as that identity';
  return `, ${formatDuration(elapsed)} after the lock was taken${doubt}`;
}

const formatTime = (time: number): string => new Date(time).toISOString().replace(/T(\d\d:\d\d).*/, ' at $1 UTC');

function describeTags(tags: Record<string, string>): string {
  const pairs = Object.entries(tags).map(([name, value]) => toLine(`${name}=${value}`));
  const more = pairs.length > MOST_TAGS ? ` and ${pairs.length - MOST_TAGS} more` : '';
  const named = `${pairs.slice(0, MOST_TAGS).join(', ')}${more}`;
  return `It has the ${pairs.length > 1 ? 'tags' : 'tag'} ${named}, which the configuration lacks.`;
}

/** Others wrote this text, and it must not break the line that it is printed in. */
const toLine = (text = ''): string => text.replace(/[\s\p{C}]+/gu, ' ');
