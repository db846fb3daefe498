import { azureWords, definePlaybook, judgeEach, mentions, MINUTE, repair, SECOND } from 'tf-heal';
import { parallelismAdvice } from './fixes/advice.js';
import { isRateCode } from '../knowledge/lasting.js';
import { mayPass } from '../knowledge/signals.js';

const OUTLASTED =
  "Azure refused the provider's requests until the provider timed out. Some services send a quota or a lack of capacity as a 429, so read Azure's message in the activity log. If it is a rate limit, lower -parallelism.";

export default definePlaybook<{ seconds?: number }>({
  id: 'throttled',
  title: 'Azure is throttling requests',
  remedy: 'waits, and retries with lower parallelism',
  permissions: [],
  fix: (finding, evidence) => (finding.lastingFix ? undefined : parallelismAdvice(finding, evidence)),
  lastingFix: 'Lower -parallelism, split the configuration, or give busy pipelines identities of their own.',

  recognise(diagnostic) {
    const { status, codes, text } = diagnostic;
    const isThrottled =
      status === 429 ||
      codes.some((code) => code === '429' || isRateCode(code)) ||
      /requests for \w+ .{0,120}exceeded the limit|(?:status|failed with) 429\b/.test(text) ||
      /(?:being|been|was|were|is|are) throttled|rate limit (?:is |was )?exceeded|too many requests/i.test(
        azureWords(diagnostic),
      ) ||
      mentions(diagnostic, '429 Too Many Requests');
    if (!isThrottled || !mayPass(diagnostic)) return undefined;
    const seconds = Number(/(?:after|in) '?(\d{1,5})'? seconds/i.exec(text)?.[1]) || undefined;
    const lastingFix = mentions(diagnostic, 'context deadline exceeded') ? OUTLASTED : undefined;
    return { cause: 'Azure refused a request because too many were sent.', lastingFix, facts: { seconds } };
  },

  investigate: judgeEach((finding) => {
    const { seconds } = finding.facts;
    return repair(finding, {
      evidence: [seconds ? `Azure asks for a pause of ${seconds} s.` : 'It is a rate limit, not a quota.'],
      actions: [
        {
          kind: 'wait',
          reason: 'the throttling to end',
          pause: (seconds ?? 30) * SECOND,
          patience: 15 * MINUTE,
          lowersParallelism: true,
        },
      ],
    });
  }),
});
