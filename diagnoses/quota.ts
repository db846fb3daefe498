import { defineDiagnosis, type Diagnostic, valueOf } from 'tf-heal';
import { isStandingLimit } from '../knowledge/lasting.js';
import { listTargets } from '../knowledge/targets.js';
import { quoteAzure } from './shared/azure-message.js';
import { isPlace } from './shared/compute.js';
import { foreseeCoreQuotas } from './shared/core-needs.js';
import { foreseeCounts } from './shared/count-needs.js';
import { describeShortfall, RAISE, type Shortfall } from './shared/shortfall.js';
import { findSubscription } from './shared/subjects.js';
import { findUsage, listUsages, USAGE_VERSIONS } from './shared/usages.js';
import { isFromAzure, proseOf, regionIn } from './shared/wording.js';

const CODE =
  /Quota|Limit(?:s|Is|HasBeen)?(?:Reached|Exceed)|(?:Exceed(?:s|ed)?|Reached)\w*Limit|Max(?:imum)?\w*(?:Exceeded|Reached)|CountExceed|CreateMultiple|^TooMany(?!Request)/i;
// A rate passes, and the length of a name or a value is the configuration's own fault.
const OTHER_LIMIT =
  /^Invalid|Rate(?![a-z])|Throttl|Request(?:s|Limit)|Retry|Time(?![a-z])|Timeout|Length|Size(?:Limit|Exceed)|Concurren/;
const WORDING = new RegExp(
  [
    String.raw`(?:exceed\w*|insufficient|additional|enough|out of|reach\w*|over|no|available) (?:[\w'()-]+ ){0,7}quota\b`,
    String.raw`\bquota (?:[\w'()-]+ ){0,7}(?:exceeded|reached|exhausted|insufficient|of \d)`,
    String.raw`(?:cannot|can't|can not) (?:create|have|contain) more than \d|no more [\w ]+ can be created`,
    String.raw`(?:reached|exceed(?:s|ed)?) (?:\w+ ){0,3}(?:limit|maximum|max)\b(?! (?:allowed )?(?:length|size))[^.]{0,100}\b(?:subscription|region|tenant)`,
    String.raw`(?:subscription|region|tenant)[^.]{0,100} (?:reached|exceeded) (?:\w+ ){0,3}(?:limit|maximum)`,
    String.raw`maximum number of [^.]{0,100}(?:reached|exceeded|in a subscription|per subscription)|maximum number of (?!char|byte)[^.]{0,100} is \d`,
    String.raw`only (?:one|\d+) [^.]{0,60}\b(?:per|in a|for each) (?:azure )?subscription`,
    String.raw`max(?:imum)? (?:number|count) of [^.]{0,60}(?:reached|exceeded)|limit of \d+ [^.]{0,60}(?:reached|exceeded)`,
    String.raw`only (?:one|\d+) [^.]{0,60} allowed [^.]{0,30}subscription|subscription has too many|free tier has already been`,
    String.raw`(?:no|not have(?: enough)?) (?:v?cores|vcpus) (?:left|available|remaining)`,
    String.raw`(?:reached|exceed(?:s|ed)?) (?:\w+ ){0,3}limit of \d+ (?!char|byte|[KMG]i?B)`,
    String.raw`\b(?:extend|increase|raise) (?:the|your) (?:\w+ )?quota\b`,
    // A count of things, unlike a length or a size.
    String.raw`(?:reach|exceed)\w* the (?:\w+ ){0,2}number of (?!char|byte)|already has the maximum|\blimit is \d+ (?!char|byte|[KMG]i?B)\w+ per`,
    // App Service sends this as a 429, and it lasts until support lifts it.
    String.raw`operation is throttled for subscription`,
  ].join('|'),
  'i',
);
const PASSING =
  /(?:retry|try again) (?:after|in) '?\d|per (?:second|minute|hour)|\b(?:call|request) rate\b|(?:encountered|received) too many requests/i;

const NAME = [
  /exceeding approved (.{1,60}?) quota/i,
  /Current Limit \(([^)]{1,60})\)/i,
  /for family (\w+)/i,
  /quota limits of (\w+)/i,
  /capacity in quota (.{1,80}?), which/i,
];
const LIMIT = /(?:Current Limit(?: \([^)]*\))?:|Maximum allowed:|quota (?:limit )?(?:of|is)|more than) (\d+)/i;
const USED = /(?:Current Usage:|Current in use:|current quota usage is) (\d+)/i;
const NEED =
  /(?:Additional (?:Required|requested):|required for this deployment(?: \([^)]*\))?:|quota requested|requested quota|operation requires?) (\d+)/i;

export default defineDiagnosis<Shortfall>({
  id: 'quota',
  title: 'A quota or fixed limit is reached',
  permissions: [
    ...Object.keys(USAGE_VERSIONS).map((namespace) => `Microsoft.${namespace}/locations/usages/read`),
    'Microsoft.Compute/skus/read',
  ],

  recognise(diagnostic) {
    if (!isQuota(diagnostic)) return undefined;
    const { text } = diagnostic;
    const [limit, used, need] = [LIMIT, USED, NEED]
      .map((pattern) => pattern.exec(text)?.[1])
      .map((n) => (n ? Number(n) : undefined));
    const isRegional = /regional vcpu quota/i.test(text);
    const quota = isRegional ? 'Total Regional vCPUs' : NAME.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
    const facts = { quota, region: regionIn(text), limit, used, need };
    if (need !== undefined) return { ...describeShortfall(facts), facts };

    const cause = `This is a quota or fixed limit, so waiting cannot help. It says: ${quoteAzure(diagnostic)}`;
    return { cause, next: adviseOnLimit(diagnostic, limit), facts };
  },

  async investigate(found, evidence) {
    const { address, facts } = found;
    const subscription = await findSubscription(found, evidence);
    const place = { azure: await evidence.azure(address), subscription, region: facts.region };
    if (!facts.quota || !isPlace(place)) return undefined;
    const usage = findUsage(valueOf(await listUsages(place, 'Compute')) ?? [], facts.quota);
    if (!usage) return undefined;
    const { limit, currentValue, name } = usage;
    // What failed beside this may have been given back since, so the error's own count of the use comes first.
    const used = Math.max(facts.used ?? 0, currentValue);
    if (facts.need !== undefined && used + facts.need <= limit) return undefined;
    return describeShortfall({
      ...facts,
      subscription,
      quota: name.localizedValue ?? facts.quota,
      limit,
      used,
      id: name.value,
    });
  },

  async foresee(plan, evidence) {
    const targets = await listTargets(plan, evidence);
    return (await Promise.all([foreseeCoreQuotas(targets, plan, evidence), foreseeCounts(targets, evidence)])).flat();
  },
});

function adviseOnLimit({ codes, text }: Diagnostic, limit: number | undefined): string {
  if (codes.includes('RoleAssignmentLimitExceeded'))
    return 'This limit cannot be raised. Delete assignments that are not needed, or grant roles to groups instead.';
  if (limit === 0)
    return `The limit is 0, so removing things will not help. Use another SKU or region. If Azure still offers this one: ${RAISE.replace(/^A/, 'a')}.`;
  if (/\b(?:more than|only) (?:one|1) /i.test(text))
    return 'There may be only one, and it exists. Use that one, through a data source or an import, or remove it first.';
  return `${RAISE}, if it can be raised. Or remove what is not needed, or use another tier or region.`;
}

function isQuota(diagnostic: Diagnostic): boolean {
  const prose = proseOf(diagnostic);
  if (!isFromAzure(diagnostic)) return false;
  // A model's quota is itself a number of tokens per minute.
  if (diagnostic.status !== 429 && diagnostic.codes.some((code) => /^(?!Invalid).*Quota/i.test(code))) return true;
  if (PASSING.test(prose)) return false;
  if (diagnostic.status === 429 && isStandingLimit(diagnostic)) return true;
  return diagnostic.codes.some((code) => CODE.test(code) && !OTHER_LIMIT.test(code)) || WORDING.test(prose);
}
