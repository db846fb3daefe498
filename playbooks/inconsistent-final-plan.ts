import { ADDRESS, definePlaybook, judgeEach, repair } from 'tf-heal';
import { finalPlanAdvice } from './fixes/advice.js';

const SUBJECT = new RegExp(`When expanding the plan for (${ADDRESS}) to include`, 'u');

export default definePlaybook<undefined>({
  id: 'inconsistent-final-plan',
  title: 'A provider changed its plan during the apply',
  remedy: 'plans again, and retries once',
  permissions: [],
  fix: finalPlanAdvice,
  lastingFix:
    'Keep what the configuration reads, such as files, from changing during an apply. Otherwise upgrade the provider, or report the attribute to its maintainers.',

  recognise({ summary, text, address }) {
    if (summary !== 'Provider produced inconsistent final plan') return undefined;
    return {
      cause: 'Once the apply had filled in the unknown values, the provider planned a different change.',
      address: address ?? SUBJECT.exec(text)?.[1] ?? null,
      facts: undefined,
    };
  },

  investigate: judgeEach((finding) =>
    repair(finding, {
      evidence: [
        'Terraform noticed before it made this change, and a new plan starts from the values that are now known.',
      ],
      actions: [{ kind: 'replan' }],
    }),
  ),
});
