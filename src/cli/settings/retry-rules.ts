import {
  definePlaybook,
  hasCode,
  judgeEach,
  parseDuration,
  type Playbook,
  repair,
  SECOND,
} from '../../playbook-api/index.js';
import { messageOf } from '../../support/errors.js';
import type { SettingsDocument } from './document.js';
import type { RetryRule } from './schema.js';

const PATIENCE = 3600 * SECOND;

/** Each rule becomes a playbook that waits. `first` numbers the rules that have no name. */
export function toRetryPlaybooks(file: SettingsDocument, first: number): Playbook[] {
  return (file.values.retry ?? []).map((rule, index) => {
    if (!rule.code && !rule.pattern) throw file.mistake(['retry', index], 'a rule needs a code or a pattern');
    try {
      return toPlaybook(rule, rule.name ?? `retry-${first + index}`);
    } catch (error) {
      throw file.mistake(['retry', index, 'pattern'], messageOf(error));
    }
  });
}

function toPlaybook(rule: RetryRule, id: string): Playbook {
  const pattern = rule.pattern === undefined ? undefined : compile(rule.pattern);
  const [codes, types] = [[rule.code ?? []].flat(), [rule.resource_type ?? []].flat()];
  const wait = { pause: parseDuration(rule.wait ?? '10s') ?? 0, patience: PATIENCE, retries: (rule.attempts ?? 3) - 1 };
  return definePlaybook({
    id,
    title: 'A retry rule matches',
    permissions: [],
    lastingFix: 'Fix the cause of the error, and then remove the retry rule.',
    recognise(diagnostic) {
      const text = `Error: ${diagnostic.text}`;
      // Other clouds' codes are not parsed, so a code also counts as a word of the text.
      const hasAnyCode =
        hasCode(diagnostic, ...codes) || text.split(/[^\w.]+|\.(?!\w)/).some((word) => codes.includes(word));
      const isMatch =
        diagnostic.kind === 'error' &&
        (codes.length === 0 || hasAnyCode) &&
        (types.length === 0 || types.includes(diagnostic.resourceType ?? '')) &&
        (!pattern || pattern.test(diagnostic.text) || pattern.test(text));
      return isMatch ? { cause: 'The settings file says that this error is temporary.', facts: undefined } : undefined;
    },
    investigate: judgeEach((finding) =>
      repair(finding, { evidence: [], actions: [{ kind: 'wait', reason: `the error of ${id} to pass`, ...wait }] }),
    ),
  });
}

/** Takes Terragrunt's patterns as they are: Go's leading flags, and `.*` at both ends, which only costs time. */
function compile(source: string): RegExp {
  const [, flags = '', body = ''] = /^(?:\(\?([ims]+)\))?(?:\.\*(?![?+*]))?(.*)$/s.exec(source) ?? [];
  return new RegExp(body, flags);
}
