import {
  armTypeOf,
  asString,
  definePlaybook,
  type Instance,
  isResourceId,
  judgeEach,
  lastSegment,
  mentions,
  MINUTE,
  operationOf,
  refuse,
  repair,
  sameId,
  SECOND,
  valueOf,
  warn,
} from 'tf-heal';
import { afterMakerFix } from './fixes/ordering.js';
import { referenceFix } from './fixes/reference.js';
import { subscriptionIn } from '../knowledge/ids.js';
import { isMissing, type Missing, readMissing } from './shared/missing.js';
import { foreseeUnordered, type Prerequisite } from './shared/unordered.js';
import { isRecent, mayPass } from '../knowledge/signals.js';

interface Facts extends Missing {
  subscription?: string;
  /** Only in a finding that was foreseen. */
  needs?: Prerequisite[];
}

export default definePlaybook<Facts>({
  id: 'resource-not-yet-visible',
  title: 'Azure cannot find something that a change needs',
  remedy: 'waits, if the resource was created recently',
  permissions: [],
  fix: ({ address, facts }, evidence) =>
    address && facts.needs
      ? referenceFix(address, facts.needs, evidence)
      : afterMakerFix(address, evidence, (instance) => isTheMissing(instance, facts)),
  lastingFix:
    'If this configuration makes it, refer to it by its attributes, not by a copy of its name, so that terraform orders the two. Otherwise check its name, type, subscription and region.',
  options: { recent: '30m' },

  recognise(diagnostic) {
    if (!isMissing(diagnostic) || !mayPass(diagnostic)) return undefined;
    const facts = { ...readMissing(diagnostic), subscription: subscriptionIn(diagnostic.text) };
    const missing = facts.name ? `"${facts.name}"` : 'something that this needs';
    const type = facts.path?.includes('/providers/') ? ` of the type ${armTypeOf(facts.path)}` : '';
    const elsewhere = mentions(diagnostic, 'same region') ? ' it is in another region,' : '';
    return {
      cause: `Azure cannot find ${missing}${type}: it is new,${elsewhere} or it does not exist.`,
      facts,
    };
  },

  foresee: foreseeUnordered,

  investigate: judgeEach(async (finding, evidence) => {
    if (finding.facts.needs) return warn(finding, 'The apply may fail here, if terraform gets to this first.');
    const { run } = evidence;
    const { path, types } = finding.facts;
    const subscription = path && (finding.facts.subscription ?? (await evidence.subscription(finding.address)));
    const guess = `/subscriptions/${subscription}${path}`;
    const state = await evidence.state();
    const maker = [...run.created, ...(types ? run.updated : [])]
      .flatMap((address) => state.get(address) ?? [])
      .find((instance) => isTheMissing(instance, finding.facts));

    const azure = await evidence.azure(finding.address);
    const now = isResourceId(guess) ? await azure.resource(guess) : undefined;
    const createdAt = now && valueOf(now)?.createdAt;
    // What a change could not find a moment ago, and Azure shows now, has only just appeared. A refresh proves no such thing.
    const isChange =
      run.elapsed.has(finding.address ?? '') || (finding.diagnostic && operationOf(finding.diagnostic) === 'write');
    const hasAppeared = now?.status === 'found' && (createdAt ? isRecent(createdAt, evidence) : isChange);
    if (!maker && !hasAppeared) {
      return refuse(finding, {
        reason: 'Nothing shows that it is new: this run did not create it, and Azure does not show it as recent.',
        next: 'Check its name, and that it has been created.',
      });
    }
    const until = async () => (await azure.live.resource(guess)).status !== 'absent';
    return repair(finding, {
      evidence: [maker ? `This run created it, as ${maker.address}.` : 'Azure shows it now.'],
      actions: [
        {
          kind: 'wait',
          reason: 'the new resource to become visible',
          pause: 3 * SECOND,
          patience: 5 * MINUTE,
          until: now?.status === 'absent' ? until : undefined,
        },
      ],
    });
  }),
});

function isTheMissing({ id = '', attributes }: Instance, { name, path, types }: Missing): boolean {
  if (types) return types.some((type) => sameId(id.split('/').at(-2), type));
  if (path) return id.toLowerCase().endsWith(path.toLowerCase());
  return [lastSegment(id.split('|')[0] ?? ''), asString(attributes.name)].some((own) => sameId(own, name));
}
