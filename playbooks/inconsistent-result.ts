import { definePlaybook, judgeEach, mentions, MINUTE, parseAddress, refuse, repair, SECOND, subjectOf } from 'tf-heal';
import { upgradeAdvice } from './fixes/advice.js';
import { isAzureType } from '../knowledge/signals.js';

export default definePlaybook<undefined>({
  id: 'inconsistent-result',
  title: 'The provider could not read back what it had just written',
  remedy: 'waits, applies again, and imports the resource',
  permissions: [],
  fix: upgradeAdvice,
  lastingFix: 'Upgrade the provider, and report the resource type to its maintainers if it goes on.',

  recognise(diagnostic) {
    if (!mentions(diagnostic, 'was present, but now absent')) return undefined;
    const address = subjectOf(diagnostic);
    if (!isAzureType(address && parseAddress(address).type)) return undefined;
    const cause = 'Azure accepted the write and then answered "not found", so the resource may exist outside state.';
    return { cause, address, facts: undefined };
  },

  investigate: judgeEach((finding) => {
    if (!finding.address) {
      return refuse(finding, {
        reason: 'The error does not say which object this is, so applying again could create a duplicate.',
        next: 'Find the object that was created, and import or delete it.',
      });
    }
    return repair(finding, {
      evidence: ['If it exists, this run created it.'],
      actions: [
        {
          kind: 'wait',
          reason: 'the new resource to become readable',
          pause: 5 * SECOND,
          patience: 5 * MINUTE,
          retries: 2,
        },
      ],
    });
  }),
});
