// An example of a team's own playbook. docs/extending/playbook.md explains each part.
// The team's backup job locks some resource groups for a few minutes, and an apply fails during that time.
// This playbook waits if the locked group exists and its name starts with `prefix`.
// Any other lock is meant to stay, so the playbook refuses to wait for it.

/** @param {typeof import('tf-heal')} api */
export default ({ definePlaybook, hasCode, judgeEach, lastSegment, MINUTE, refuse, repair, SECOND }) =>
  definePlaybook({
    id: 'locked-scope',
    title: 'The backup job has locked a resource group',
    permissions: [],
    lastingFix: 'Keep applies out of the backup window.',
    options: { prefix: 'rg-data' },

    recognise(diagnostic) {
      const scope = /are locked: '([^']+)'/.exec(diagnostic.text)?.[1];
      if (!hasCode(diagnostic, 'ScopeLocked') || !scope) return undefined;
      return { cause: `${scope} is locked.`, facts: { scope } };
    },

    investigate: judgeEach(async (finding, evidence) => {
      const { scope } = finding.facts;
      const azure = await evidence.azure(finding.address);
      const group = await azure.resource(scope);
      if (group.status !== 'found' || !lastSegment(scope).startsWith(String(evidence.options.prefix))) {
        return refuse(finding, {
          reason: 'Nothing shows this to be a lock of the backup job.',
          next: 'Ask its owner.',
        });
      }
      return repair(finding, {
        evidence: [`${lastSegment(scope)} is one of the groups that are backed up.`],
        actions: [{ kind: 'wait', reason: 'the backup to end', pause: 30 * SECOND, patience: 10 * MINUTE }],
      });
    }),
  });
