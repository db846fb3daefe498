import { type Action, definePlaybook, forcedUpdateOf, judgeEach, refuse, repair } from 'tf-heal';
import { noAdvice } from './fixes/advice.js';

interface Facts {
  id: string;
  attributes: string[];
}

export default definePlaybook<Facts>({
  id: 'update-not-sent',
  title: 'An update failed, and state shows it as done',
  remedy: 'makes terraform send the update again',
  permissions: [],
  fix: noAdvice,
  lastingFix: 'Remove the cause of the error that interrupted the update. It is named in the finding before this one.',

  examine: (suspects) =>
    suspects.flatMap(({ address, type, id, unsent: attributes = [] }) => {
      // resource-failed has the whole of such a resource sent again.
      if (!id || attributes.length === 0 || forcedUpdateOf(type)) return [];
      const cause = `Its update failed, and terraform would not send its ${attributes.join(', ')} again.`;
      return { address, cause, facts: { id, attributes } };
    }),

  investigate: judgeEach(async (finding, evidence) => {
    const address = finding.address ?? '';
    const { id, attributes } = finding.facts;
    const saved = (await evidence.state()).get(address)?.attributes ?? {};
    const seen = `The provider saved the update to state, and Azure does not show whether it got ${attributes.join(', ')}.`;
    const emptied = attributes.filter((name) =>
      ['null', '""', '[]', '{}'].includes(JSON.stringify(saved[name] ?? null)),
    );
    if (emptied.length) {
      return refuse(finding, {
        reason: `The update was to remove its ${emptied.join(', ')}, and tf cannot make terraform send that again.`,
        evidence: [seen],
        next: 'Check in Azure that it is gone. If not, put it back into the configuration, apply, and then remove it again.',
      });
    }
    const actions = attributes.map((attribute): Action => ({
      kind: 'patch-state',
      address,
      id,
      attribute,
      value: null,
    }));
    return repair(finding, {
      evidence: [seen],
      actions,
      brief: `Blank its ${attributes.join(', ')} in state, so that terraform sends the approved value again.`,
    });
  }),
});
