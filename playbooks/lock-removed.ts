import {
  azureWords,
  definePlaybook,
  hasCode,
  judgeEach,
  MINUTE,
  refuse,
  repair,
  sameId,
  SECOND,
  valueOf,
  z,
} from 'tf-heal';
import { lockFix } from './fixes/holders.js';
import { idsIn } from '../knowledge/ids.js';
import { cannotAsk } from '../knowledge/signals.js';

const LOCKS = '/providers/Microsoft.Authorization/locks';
const LOCK = /^(.+)\/providers\/Microsoft\.Authorization\/locks\/[^/]+$/i;

const isOn = (scope: string, lock: string) => sameId(LOCK.exec(lock)?.[1], scope);

export default definePlaybook<{ scopes: string[] }>({
  id: 'lock-removed',
  title: 'A lock refused a change, in a run that deletes a lock',
  remedy: 'waits, if this run deletes the lock',
  permissions: ['Microsoft.Authorization/locks/read'],
  fix: lockFix,
  lastingFix: 'Make the lock depend on what it protects through a time_sleep with a destroy_duration.',

  recognise(diagnostic, run) {
    if (!run || !hasCode(diagnostic, 'ScopeLocked')) return undefined;
    const scopes = idsIn(/are locked:(.*)/i.exec(azureWords(diagnostic))?.[1] ?? '');
    if (!scopes.some((scope) => run.deletingIds.some((id) => isOn(scope, id)))) return undefined;
    return { cause: 'Azure can go on enforcing a lock for some minutes after its deletion.', facts: { scopes } };
  },

  investigate: judgeEach(async (finding, evidence) => {
    const azure = await evidence.azure(finding.address);
    const destroyed = [...evidence.run.destroyedIds];
    const { instances } = await evidence.state();
    // CanNotDelete stands in the way of a delete alone.
    const isWrite = /cannot perform write/i.test(finding.diagnostic?.text ?? '');
    const listedLock = z.object({ id: z.string(), properties: z.object({ level: z.string() }) });
    const seen: string[] = [];
    for (const scope of finding.facts.scopes) {
      const gone = destroyed.filter((id) => isOn(scope, id));
      const listed = await azure.list('arm', `${encodeURI(scope)}${LOCKS}?api-version=2020-05-01`, listedLock);
      const others = (valueOf(listed) ?? [])
        .filter(({ id, properties }) => isOn(scope, id) && (!isWrite || properties.level === 'ReadOnly'))
        .filter(({ id }) => !gone.some((own) => sameId(own, id)));
      const remade = instances.find(({ id }) => gone.some((own) => sameId(own, id)));
      const standing = others[0]?.id ?? remade?.id;
      if (standing ?? gone.length === 0) {
        return refuse(finding, {
          reason: standing ? `The lock ${standing} still exists.` : `This run deleted no lock on ${scope}.`,
          next: "Have the lock's owner remove it, and run the command again. tf never removes a lock.",
        });
      }
      seen.push(...gone.map((id) => `This run deleted the lock ${id}.`));
      if (listed.status === 'unknown') seen.push(cannotAsk(listed.reason));
    }
    return repair(finding, {
      evidence: seen,
      actions: [
        { kind: 'wait', reason: 'Azure to stop enforcing the deleted lock', pause: 10 * SECOND, patience: 10 * MINUTE },
      ],
    });
  }),
});
