import { type Edit, findChange, type Fix, type FixEvidence, parseAddress, type Patch } from 'tf-heal';
import { listModuleInstances, unique, withoutKeys } from 'tf-heal';
import { type Prerequisite, NEEDS } from '../shared/unordered.js';

/** For a resource that names what the same plan makes: the reference, or else `depends_on`. */
export async function referenceFix(address: string, given: unknown, evidence: FixEvidence): Promise<Fix> {
  const plan = await evidence.plan();
  const mayWait = (later: string, earlier: string) => plan && evidence.dependencies(plan).mayWaitFor(later, earlier);
  // The code may have changed since a record was made.
  const isOpen = ({ maker }: Prerequisite) => plan && findChange(plan, maker) && !mayWait(address, maker);
  const needs = NEEDS.parse(given).filter((need) => !evidence.isRecalled || isOpen(need));
  if (needs.length === 0) return { advice: '' };

  const block = withoutKeys(address);
  const after = needs.map(({ maker }) => maker);
  const names = listBlocks(needs).join(' and ');
  const shared = after.map((maker) => findSharedBlock(address, maker)).find(Boolean);
  if (shared)
    return {
      at: { address: shared },
      advice: `Terraform cannot order the instances of ${shared}. Move the instance that the others need into a block of its own, and refer to it.`,
    };
  const waiting = needs.find(({ maker }) => mayWait(maker, address));
  if (waiting)
    return {
      advice: `${withoutKeys(waiting.maker)} may itself wait for this. Take that dependency out, and refer to it here.`,
    };
  const createdFirst = plan && evidence.dependencies(plan).listCreatedFirst();
  if (createdFirst?.has(block) && !listBlocks(needs).every((maker) => createdFirst.has(maker)))
    return {
      advice: `Apply ${names} first, with -target. A reference would pass create_before_destroy on to it, and it could then not be replaced under its name.`,
    };

  const dependOn = (some: Prerequisite[]) => listBlocks(some).map((on): Edit => ({ kind: 'depend-on', address, on }));
  const patches: Patch[] = needs.flatMap(({ maker, argument }) => {
    if (!argument || findCallBetween(maker, address)) return [];
    const others = needs.filter((need) => need.maker !== maker);
    const more = others.length ? `, and make it depend on ${listBlocks(others).join(', ')}` : '';
    return {
      summary: `Take the ${argument} of ${block} from ${withoutKeys(maker)}${more}.`,
      edits: [{ kind: 'refer-to', address, to: maker, argument }, ...dependOn(others)],
      outcomes: [{ address, becomes: 'ordered', after }],
    };
  });
  patches.push({
    summary: `Make ${block} depend on ${names}.`,
    edits: dependOn(needs),
    outcomes: [{ address, becomes: 'ordered', after }],
  });
  const call = after.map((maker) => findCallBetween(address, maker)).find(Boolean);
  const output = after.some((maker) => findCallBetween(maker, address)) ? ', through an output,' : '';
  const advice = `${call ? 'Give the module a reference' : 'Refer'} to ${names}${output} in place of a copy of its name or id.`;
  return { advice, at: { address: call ?? address }, facts: { needs }, patches };
}

const listBlocks = (needs: Prerequisite[]) => unique(needs.map(({ maker }) => withoutKeys(maker))).sort();

/** The outermost module call that holds the first address, and not the second. */
function findCallBetween(inside: string, outside: string): string | undefined {
  const [own, other] = [parseAddress(inside).modules, parseAddress(outside).modules];
  const depth = own.findIndex((call, index) => other[index] !== call);
  return depth < 0 ? undefined : `module.${own.slice(0, depth + 1).join('.module.')}`;
}

/** The resource block or module call of which the two are, or lie in, different instances. */
function findSharedBlock(address: string, maker: string): string | undefined {
  const others = [...listModuleInstances(maker), maker];
  const shared = [...listModuleInstances(address), address].find(
    (own, depth) => own !== others[depth] && withoutKeys(own) === withoutKeys(others[depth] ?? ''),
  );
  return shared && withoutKeys(shared);
}
