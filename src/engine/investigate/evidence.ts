import { kindOf } from '../../actions/index.js';
import { sameId } from '../../azure/ids.js';
import { isKnown } from '../../journal/record.js';
import type { Evidence, Finding, Playbook } from '../../playbook-api/index.js';
import { groupBy } from '../../support/values.js';
import type { Plan } from '../../terraform/plan.js';
import { lend } from '../lend.js';
import type { Uses } from '../parts.js';

export type EvidenceSources = Uses<
  'invocation' | 'settings' | 'directory' | 'azure' | 'journal' | 'notes' | 'ledger' | 'views' | 'backend' | 'waits'
>;

/** What one playbook may consult about these findings. With `plan`, that is the plan that it gets. */
export function gatherEvidence(
  { invocation, settings, directory, azure, journal, notes, ledger, views, backend, waits }: EvidenceSources,
  playbook: Pick<Playbook, 'id' | 'options'>,
  plan: Plan | undefined,
  findings: Finding[] = [],
): Evidence {
  const addressesOf = (kind: 'created' | 'updated' | 'destroyed') =>
    new Set(ledger.all(kind).map(({ address }) => address));
  const current = new Set(findings.map(({ diagnostic }) => diagnostic));
  const failures = groupBy(
    ledger.all('failed').filter(({ error }) => !current.has(error)),
    ({ address }): string | null => address,
  );
  const earlier = groupBy(journal.record.findings, ({ address }) => address);
  let deleted: ReturnType<Evidence['deletedBefore']> | undefined;
  return {
    run: {
      command: invocation.command,
      planFile: invocation.planFile,
      startedAt: performance.timeOrigin,
      created: addressesOf('created'),
      updated: addressesOf('updated'),
      destroyed: addressesOf('destroyed'),
      destroyedIds: new Set(ledger.all('destroyed').flatMap(({ id }) => id?.toLowerCase() ?? [])),
      elapsed: new Map(ledger.all('began').map(({ address, elapsed }) => [address, elapsed])),
      earlierErrors: (address) => failures.get(address)?.map(({ error }) => error) ?? [],
      isNoted: (id) => notes.read().some((note) => sameId(note.id, id)),
      earlierPlaybooks: (address) => earlier.get(address)?.map((finding) => finding.playbook) ?? [],
      hasWaitedOut: (wait) => waits.isSpent(playbook.id, [wait]),
      allowedNames: settings.allow.flatMap((entry) =>
        entry.startsWith(`${playbook.id}:`) ? entry.slice(playbook.id.length + 1) : [],
      ),
      flag: (name) => invocation.values(name).at(-1),
    },
    options: { ...playbook.options, ...settings.tuning[playbook.id]?.options },
    hasLockFile: () => directory.hasLockFile(),
    state: async () => lend(await views.state(), playbook.id, settings),
    backend,
    plan: async () => lend(plan ?? (await views.currentPlan()), playbook.id, settings),
    unrefreshedPlan: async () => lend(await views.currentPlan({ refresh: false }), playbook.id, settings),
    dependencies: (of) => directory.dependenciesOf(of),
    namesakes: (address, name) => directory.findNamesakes(address, name),
    azure: (address) => views.azure(address),
    subscription: (address) => azure.subscription(address),
    deletedBefore: () =>
      (deleted ??= journal.store
        .list()
        .records.filter(({ outcome }) => outcome === 'healed')
        .flatMap(({ changes }) => changes.filter(isKnown).filter((change) => change.playbook === playbook.id))
        .flatMap(({ action }) => kindOf(action).inAzure?.deletedGrant?.(action) ?? [])),
  };
}
