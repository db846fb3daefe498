import {
  actionOf,
  changedAttributes,
  definePlaybook,
  type Dependencies,
  effectiveChanges,
  judgeEach,
  objectInPlan,
  principalAttributesOf,
  repair,
  type ResourceChange,
  unique,
  warn,
} from 'tf-heal';
import { churnFix } from './fixes/churn.js';
import { ROLE_ASSIGNMENT } from './shared/grants.js';

const CAUSE =
  'The assignment is replaced only because its principal_id is not known until apply, which leaves a gap in access.';

interface Chain {
  /** What principal_id comes from: deferred data sources, or resources whose update makes it unknown. */
  reads: string[];
  sentences: string[];
  isUpstreamReplaced: boolean;
}

export default definePlaybook<Chain | undefined>({
  id: 'role-assignment-churn',
  title: 'A role assignment is replaced because its principal id is not yet known',
  remedy: 'applies in two steps, if it sees this before the apply, and so keeps the assignment',
  permissions: [],
  fix: churnFix,
  lastingFix:
    'Remove the diff that never goes away, or the depends_on that delays the data source, or take principal_id from the resource itself.',

  recognise({ kind, resourceType, snippet }) {
    if (kind !== 'replacement' || (resourceType && resourceType !== ROLE_ASSIGNMENT)) return undefined;
    const forcing = snippet.split(/(?<=forces replacement|forces new resource\))(?! ->)/).filter((line) => line.trim());
    const isUnknownOnly = forcing.every((line) => /(?:->|=>) (?:\(known after apply\)|<computed>|"\$\{)/.test(line));
    if (!isUnknownOnly || !/\bprincipal_id ?[=:]/.test(snippet)) return undefined;
    return {
      cause: CAUSE,
      commands: [
        ['tf', 'heal', 'check'],
        ['tf', 'apply', '--heal-preflight'],
      ],
      facts: undefined,
    };
  },

  foresee(plan, evidence) {
    return effectiveChanges(plan)
      .filter(isReplacedForUnknownPrincipal)
      .flatMap((change) => {
        const { address } = change;
        const facts = trace(change, evidence.dependencies(plan));
        return facts ? { address, cause: CAUSE, facts } : [];
      });
  },

  investigate: judgeEach((finding) => {
    const { address, facts: chain } = finding;
    if (!address || !chain?.reads.length) return warn(finding, 'tf cannot trace where principal_id comes from.');
    if (chain.isUpstreamReplaced) {
      return warn(finding, 'What it waits for is replaced too, so the principal may really change.', chain.sentences);
    }
    return repair(finding, {
      evidence: chain.sentences,
      actions: [{ kind: 'avoid-churn', address, reads: chain.reads }],
    });
  }),
});

const listForcing = ({ change }: ResourceChange) => change.replace_paths?.map(([name]) => String(name)) ?? [];

/** Through azapi it is a name, or a trigger, made from the principal that forces the replacement. */
function isReplacedForUnknownPrincipal(resource: ResourceChange): boolean {
  if (resource.action_reason !== 'replace_because_cannot_update') return false;
  const { grant } = objectInPlan(resource);
  const forcing = listForcing(resource);
  const unknown = (resource.change.after_unknown ?? {}) as Record<string, unknown>;
  return (
    grant?.holding === 'plain' &&
    grant.principalId === undefined &&
    forcing.some((name) => principalAttributesOf(resource.type).includes(name)) &&
    forcing.every((name) => holdsUnknown(unknown[name]))
  );
}

const holdsUnknown = (marks: unknown): boolean =>
  marks === true || (typeof marks === 'object' && marks !== null && Object.values(marks).some(holdsUnknown));

/** Undefined when the principal comes from something new, so that the replacement is real. */
function trace(resource: ResourceChange, dependencies: Dependencies): Chain | undefined {
  const { address } = resource;
  const attributes = principalAttributesOf(resource.type).filter(
    (name, index) => index === 0 || listForcing(resource).includes(name),
  );
  const sources = unique(attributes.flatMap((name) => dependencies.ofAttribute(address, name))).filter(isPending);
  if (sources.some((source) => ['create', 'replace'].includes(actionOf(source)))) return undefined;
  const chain: Chain = { reads: sources.map((source) => source.address), sentences: [], isUpstreamReplaced: false };
  for (const source of sources) {
    const causes = actionOf(source) === 'read' ? findCauses(source, dependencies, new Set()) : [source];
    chain.isUpstreamReplaced ||= causes.some(({ change }) => change.actions.includes('delete'));
    const because = unique(causes.map(describePending)).join(', and ') || 'its arguments are not known yet';
    const isRead = actionOf(source) === 'read';
    chain.sentences.push(
      `${address} is replaced because ${isRead ? `${source.address} is read late, because ` : ''}${because}.`,
    );
  }
  return chain;
}

/** The pending changes that delay a read, also through other delayed reads. */
function findCauses(read: ResourceChange, dependencies: Dependencies, visited: Set<string>): ResourceChange[] {
  if (visited.has(read.address)) return [];
  visited.add(read.address);
  return dependencies
    .ofResource(read.address)
    .filter(isPending)
    .flatMap((upstream) => (actionOf(upstream) === 'read' ? findCauses(upstream, dependencies, visited) : upstream));
}

const isPending = (change: ResourceChange) => actionOf(change) !== 'no-op';

function describePending(change: ResourceChange): string {
  const action = actionOf(change);
  return action === 'update'
    ? `${change.address} has a pending change in ${changedAttributes(change).join(', ')}`
    : `${change.address} is to be ${action}d`;
}
