import { type Advice, defineDiagnosis, isWithin, sameId, valueOf, z } from 'tf-heal';
import type { Evidence, Forecast, Unchecked } from 'tf-heal';
import { Presences } from '../knowledge/presence.js';
import { cannotAsk } from '../knowledge/signals.js';
import { groupOf } from '../knowledge/health.js';
import { listTargets, toRegion } from '../knowledge/targets.js';
import { quoteAzure } from './shared/azure-message.js';
import { findNearestSizes, findSize, isPlace, isUsable, listSizes, type Size } from './shared/compute.js';
import { type Fleet, listFleets, type Machines } from './shared/machines.js';
import { findSubscription, subscriptionFlag } from './shared/subjects.js';
import { failedIdIn, isFromAzure, listWith, proseOf, regionIn } from './shared/wording.js';

const CODE =
  /Allocation\w*Fail|Overconstrained|Capacity(?:Error|Heavy|Restrict|Not|Unavail|Exhaust|Reached)|(?:Insufficient|OutOf|No|NotEnough)\w*Capacity|InsufficientResources|(?:Sku|Size|Zones?)(?:Is)?(?:NotAvailable|Unavailable)|VMSizeNot(?:Allowed|Supported)|Availab\w*Zones?Not(?:Found|Supported)|NotSupport\w*Zones|ResourcesForSkuUnavailable/i;
const NO_SUCH_ZONE = /Zones?Not(?:Found|Supported)|NotSupport\w*Zones/i;
const WORDING = new RegExp(
  [
    String.raw`(?:insufficient|(?:not have|no|n't have|lack of|out of) (?:sufficient |enough |available )?) ?(?:\w+ )?capacity`,
    String.raw`capacity (?:issue|constraint|restriction|limitation|reason|is (?:not |un)available)|high demand|heavy usage|is at (?:full )?capacity`,
    String.raw`not have enough resources|(?:not enough|no) available (?:reserved )?instance|allocation failed`,
    String.raw`\b(?:size|sku|tier|zones?)\b[^.]{0,160}?(?:not (?:currently )?available|unavailable|not allowed in your subscription)(?: \w+){0,4}? (?:in|for) (?:\w+ ){0,3}(?:location|region|zone|cluster)`,
    String.raw`\b(?:size|sku|zones?|zone[ -]redundan\w+)\b(?:(?!model)[^.]){0,100}? not supported (?:in|for|at) (?:\w+ ){0,2}(?:location|region)`,
    String.raw`(?:not available|unavailable)[^.]{0,60} at (?:this|the) (?:moment|time)[^]{0,120}\b(?:region|location|zone)`,
  ].join('|'),
  'i',
);

const MACHINE = z.object({
  location: z.string(),
  zones: z.array(z.string()).nullish(),
  sku: z.object({ name: z.string() }).nullish(),
  properties: z.object({ hardwareProfile: z.object({ vmSize: z.string() }).nullish() }),
});

interface Facts {
  size?: string;
  region?: string;
  zones: string[];
}

export default defineDiagnosis<Facts>({
  id: 'capacity',
  title: 'The size or zone is not available there',
  permissions: ['Microsoft.Compute/skus/read', 'Microsoft.Compute/*/read'],

  recognise(diagnostic) {
    const { text, codes } = diagnostic;
    const prose = proseOf(diagnostic);
    // A subnet can be out of capacity too, but that is its address range.
    if (/\bsubnet\b[^]{0,200}IP addresses/i.test(prose)) return undefined;
    if (!isFromAzure(diagnostic) || !(codes.some((code) => CODE.test(code)) || WORDING.test(prose))) return undefined;
    // AKS goes on to list the sizes that it does offer.
    const size = /\b(?:Standard|Basic)_[A-Z]+\d[\w-]*/i.exec(prose.split(/available VM sizes/i)[0] ?? '')?.[0];
    const region = regionIn(text);
    const zones = /zones?(?:\(s\))? '(\d(?:, ?\d)*)'/i.exec(text)?.[1]?.split(/, ?/) ?? [];
    const said = size ? undefined : quoteAzure(diagnostic);
    const list = ['az', 'vm', 'list-skus', '--location', region ?? '', '--resource-type', 'virtualMachines'];
    return {
      cause: `Azure cannot provide ${size ?? 'what was asked for'} ${where({ region, zones })}.${said ? ` It says: ${said}` : ''}`,
      next: codes.some((code) => NO_SUCH_ZONE.test(code))
        ? 'Use a zone that the region offers for it, leave the zones out, or choose another region.'
        : 'Choose another size, tier, zone or region. Waiting helps only if Azure adds capacity.',
      commands: size && region ? [[...list, ...subscriptionFlag(diagnostic), '--output', 'table']] : [],
      facts: { size, region, zones },
    };
  },

  async investigate(found, evidence) {
    const { address, diagnostic, facts } = found;
    const azure = await evidence.azure(address);
    const subscription = await findSubscription(found, evidence);
    // A machine that could not be allocated stays in Azure, and its error names no size.
    const id = failedIdIn(diagnostic);
    const isMachine = id && isWithin(id, `${groupOf(id)}/providers/Microsoft.Compute`);
    const read =
      isMachine && !facts.size ? await azure.read('arm', `${id}?api-version=2024-07-01`, MACHINE) : undefined;
    const made = read && valueOf(read);
    const size = facts.size ?? made?.properties.hardwareProfile?.vmSize ?? made?.sku?.name;
    const place = { azure, subscription, region: facts.region ?? toRegion(made?.location) };
    const sizes = size && isPlace(place) ? valueOf(await listSizes(place)) : undefined;
    return sizes && size ? advise(sizes, size, { region: place.region, zones: made?.zones ?? facts.zones }) : undefined;
  },

  async foresee(plan, evidence) {
    const targets = await listTargets(plan, evidence);
    const presences = new Presences(targets, evidence);
    // A preview feature can bring sizes with it.
    const mayAddSizes = targets.some(({ type }) => type === 'azurerm_resource_provider_registration');
    const seen = (await listFleets(targets, plan, evidence)).flatMap((fleet) =>
      fleet.after
        .filter((machines) => isNewPlacement(fleet, machines))
        .map(async (machines) => {
          const found = await check(fleet, machines, evidence);
          if (!found || 'unchecked' in found) return found ?? [];
          // One that exists is imported, and needs no room.
          const presence = fleet.target.action === 'create' ? await presences.of(fleet.target) : undefined;
          if (presence?.status === 'found') return [];
          return { ...found, isSure: found.isSure && !mayAddSizes && presence?.status !== 'unknown' };
        }),
    );
    return (await Promise.all(seen)).flat();
  },
});

const isNewPlacement = ({ target, before }: Fleet, { size, zones }: Machines): boolean =>
  target.action !== 'update' ||
  !before.some((old) => sameId(old.size, size) && zones.every((zone) => old.zones.includes(zone)));

async function check(fleet: Fleet, machines: Machines, evidence: Evidence): Promise<Forecast | Unchecked | undefined> {
  const { address, subscription } = fleet.target;
  const { size, zones, count, isSpot, isApart } = machines;
  const place = { azure: await evidence.azure(address), subscription, region: fleet.region };
  if (isApart)
    return { address, unchecked: 'Machines on a dedicated host, a reservation or an edge zone are not checked.' };
  if (!size || !isPlace(place)) return { address, unchecked: 'The machine size or its region is not known yet.' };
  const sizes = await listSizes(place);
  if (sizes.status === 'unknown') return { address, unchecked: cannotAsk(sizes.reason) };
  const offered = findSize(sizes.value, size);
  if (offered && isUsable(offered, zones)) return undefined;
  return { address, ...advise(sizes.value, size, { region: place.region, zones }), isSure: !isSpot && count !== 0 };
}

function advise(sizes: Size[], name: string, { region, zones }: Omit<Facts, 'size'>): Advice {
  const size = findSize(sizes, name);
  const closed = zones.filter((zone) => !size?.zones.includes(zone));
  let cause = `Azure had no room for ${name} ${where({ region, zones })}, though this subscription may use it there.`;
  if (!size) cause = `Azure does not offer ${name} to this subscription in ${region}.`;
  else if (size.isRestricted) cause = `This subscription may not use ${name} in ${region}.`;
  else if (closed.length) cause = `This subscription may not use ${name} ${where({ region, zones: closed })}.`;

  const nearest = findNearestSizes(sizes, name, zones).map(
    (one) => `${one.name} (${one.cores} vCPUs, ${one.memory} GB)`,
  );
  const open = size && !size.isRestricted ? size.zones.filter((zone) => closed.length || !zones.includes(zone)) : [];
  const choices = [
    ...(nearest.length ? [`use ${listWith('or', nearest)}`] : []),
    ...(open.length ? [`keep the size and use zone ${listWith('or', open)}`] : []),
  ].join('; or ');
  return { cause, next: choices ? `Instead, ${choices}.` : 'No similar size is available there. Use another region.' };
}

function where({ region, zones }: Omit<Facts, 'size'>): string {
  const zone = zones.length ? `zone ${listWith('and', zones)} of ` : '';
  return `in ${zone}${region ?? 'that region'}`;
}
