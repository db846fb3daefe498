// Whose fault an error looks like, where no other diagnosis knows it. Each kind says how sure it is.
import { type Diagnostic, mentions, operationOf, providerWords, quotesScript } from 'tf-heal';
import { SERVICE_RULES } from './service-rules.js';

export interface FaultKind {
  /** Either of these tells the kind: a pattern for Azure's innermost code, and one for its message. */
  code?: RegExp;
  wording?: RegExp;
  next: string;
  /** Azure's activity log may hold what the message lacks. */
  needsLog?: boolean;
  /** It blames a value in the request, which the code may not be the source of. */
  blamesValue?: boolean;
}

const SERVICE_FAULT: FaultKind = {
  code: /Internal|Unexpected\w*Error/i,
  wording: /\b(?:internal|unexpected) (?:\w+ )?(?:error|failure|exception)/i,
  next: "This looks like Azure's own fault, and the code may be right. Run again later. If it always fails so, the service may be tripping over a setting: try the newest provider, and then Azure support.",
  needsLog: true,
};

/** A message of these alone names nothing. */
const VAGUE_WORDS =
  'a an the one or more of is was are has have not request operation deployment input inputs parameter parameters property value values content body entity fields contain error errors validation bad badrequest invalid valid incorrect unknown failed occurred specified async';

const NO_REASON: FaultKind = {
  wording: new RegExp(String.raw`^(?:(?:${VAGUE_WORDS.replaceAll(' ', '|')})\b\W*)+$`, 'i'),
  next: "Azure does not say what is wrong, so the code may be right. TF_LOG=DEBUG shows the request and Azure's whole answer; that log holds secrets. If the code worked before, try another release of the provider.",
  needsLog: true,
};

const BAD_VALUE: FaultKind = {
  code: /Invalid|Validation|BadParameter|Malformed|Missing|Required|Mismatch|OutOfRange|Overlap|Duplicate|Too(?:Long|Short|Large|Small)/i,
  wording:
    /\b(?:invalid|not valid|not a valid|must|required|requires|missing|cannot be (?:null|empty)|should (?:be|not|have)|overlaps?|(?:does|do) not match|exceeds?|malformed)\b/i,
  next: 'Azure objects to the request. Correct the value that the message names.',
  blamesValue: true,
};

const UNCLEAR: FaultKind = {
  next: 'tf cannot tell whether the request or Azure is at fault. Start from the resource or the setting that the message names.',
  needsLog: true,
};

const NOT_FOUND: FaultKind = {
  code: /NotFound|NotExist/,
  wording: /\bnot (?:be )?found\b|\bdoes(?: not|n't) exist|\b(?:not|unable to) find\b/i,
  next: 'Azure cannot find something that the request names. Check that name or id, and its subscription and region. If it was made moments ago, run again. If this configuration makes it, refer to it, so that it comes first.',
};

const NOT_IN_DIRECTORY: FaultKind = {
  next: "Entra has no such object. Check that each id is of the kind that the argument wants: an object id and not a client id, and a service principal's and not its application's. If it was made moments ago, run again.",
};

const REFUSED_READ: FaultKind = {
  next: 'Azure refused a request that the provider makes by itself, to read this resource, so the code may be right. Try the newest release of the provider.',
};

const EMPTY_NAME: FaultKind = {
  next: 'A name in this request is empty, so it went to the wrong place. Give that name a value: look for a variable or an output that is "".',
};

const NODE_SETUP: FaultKind = {
  wording: /\bCSE\b|aka\.ms\/aks|\bfrom agents\b/,
  next: "The cluster's nodes were made, but could not set themselves up. That is usually their network: check the subnet's DNS servers, routes and firewall against what AKS must reach.",
};

const SCRIPT: FaultKind = {
  next: 'Azure took the request, and then the extension or its script failed. Fix what its output shows. On a machine, the whole log is under /var/log/azure or C:\\WindowsAzure\\Logs. Azure keeps a new extension that failed, so delete it before you run again.',
};

/** Most specific first. */
const KINDS: FaultKind[] = [
  ...SERVICE_RULES,
  {
    // A container app that cannot pull its image often reports only that its time ran out.
    code: /InaccessibleImage|ImagePull|RegistryErrorResponse/,
    wording:
      /\b(?:pull|pulling) (?:the )?image|InaccessibleImage|MANIFEST_UNKNOWN|provision revision.*(?:Operation expired|\.image')/i,
    next: 'The container did not start, which most often means that its image could not be pulled. Check that the image and tag exist, that the identity which pulls has "AcrPull" on the registry before this is made, and that the registry admits this network.',
  },
  SERVICE_FAULT,
  {
    code: /^Lease/,
    wording: /\blease on the (?:blob|container)/,
    next: 'Somebody holds a lease on it, and the code may be right. On a state file that is the lock of another run: let that run end, and run again.',
  },
  {
    code: /Licen[cs]e|Payment|Billing|Subscription(?:NotFound|Disabled|NotEligible)|(?:Disabled|Invalid)Subscription/i,
    wording: /\bpayment (?:method|instrument)|\b(?:needs to have|requires) [^.]{0,80}\blicen[cs]e/i,
    next: 'This is about the subscription or the tenant, and not the resource. Check that it is the one you meant, and take the message to its owner.',
  },
  {
    wording: /not been provisioned successfully|\b(?:in|is) (?:an? |the )?'?failed'? (?:provisioning )?state/i,
    next: 'Something that this depends on failed, or is still being made. Look at that resource in Azure, and repair it or let it finish. The code of this one may be right.',
  },
  {
    code: /ChangeNotAllowed|CannotBe(?:Changed|Modified|Updated)|Immutable(?:Property|Field)/i,
    wording:
      /\b(?:cannot|can't|can not) be (?:changed|modified|updated|disabled|downgraded)|\b(?:changing|updating|modifying) [^.]{1,80} is not (?:allowed|supported|permitted)|\bis (?:immutable|read-?only)/i,
    next: 'Azure cannot make this change in place. Give the code the value that Azure has now. To get the new value, the resource has to be replaced, which loses what it holds.',
  },
  {
    // A gateway or a load balancer is written whole, and its parts name each other.
    wording: /^Resource (\S+\/)[^/ ]+\/[^/ ]+ referenced by resource \1\S+ was not found/i,
    next: 'One part of this resource names another part that it does not have. Make the name in the block that refers match the name of the block that it refers to.',
  },
  {
    code: /WrongType|InvalidPropertyId|InvalidResourceId/,
    wording: /\bwrong type\b|\b(?:not a valid|invalid) (?:azure )?resource id\b|fully qualified resource id/i,
    next: 'An argument holds a name, or the id of another kind of resource than Azure wants there. Give it an id of the kind that the message names. If the other kind is what you have, it takes another resource type or argument.',
  },
  NOT_FOUND,
  {
    code: /InUse|BeingUsed/,
    wording: /\bin use by|\b(?:used|referenced) by\b/i,
    next: 'The change would remove or alter something that is in use. If you did not mean that, look in the plan for a part that the code leaves out. Otherwise detach what uses it first.',
  },
  {
    code: /AlreadyExists|Exists$/,
    wording: /\balready (?:exists?|has|been|associated|configured|enabled)/i,
    next: 'Azure has this already, under this name or another. If that one is yours, import it or remove it. Otherwise leave this one out, or make it differ.',
  },
  {
    code: /NotSupported|Unsupported|NotAllowedFor|Incompatible/i,
    wording:
      /\b(?:not|n't) (?:currently )?(?:support(?:ed)?|allowed|compatible|permitted)\b|\b(?:only (?:\w+ )?(?:allowed|supported|available)|(?:allowed|supported|available) only|cannot be (?:used|set|enabled|specified))\b/i,
    next: "Azure objects to the request: what the message names does not go with this resource's tier, kind, region or other settings. Leave it out, or change what rules it out.",
    blamesValue: true,
  },
  {
    wording:
      /\b(?:temporar|transient|intermittent)|\bnot (?:yet )?(?:ready|in an? (?:accessible|ready|valid) state)|(?:^|[.,] )(?:please )?(?:retry|try again)\b(?! (?:with|using))|\bcurrent state\b/i,
    next: 'This looks temporary, and the code may be right. Run again in a few minutes. If it stays, check that the resource is running and healthy in Azure.',
  },
  {
    code: /Invalid\w*(?:Start|End|Expir\w+)(?:Date|Time)/,
    wording: /\b(?:start|end|expir\w+) ?(?:date|time)\b[^.]{0,60}\b(?:invalid|past|future|prior|after|before)\b/i,
    next: "Azure refuses a date. One that was worked out for the plan may have gone stale, or this machine's clock may differ from Azure's: plan and run again. Correct a date that is written in the code.",
  },
  NO_REASON,
  BAD_VALUE,
];

/** `code` and `message` are the innermost of Azure's. */
export function findFaultKind(diagnostic: Diagnostic, code = '', message = ''): FaultKind {
  const fits = (kind: FaultKind) => kind.code?.test(code) === true || kind.wording?.test(message) === true;
  // A script's output can quote any error.
  if (quotesScript(diagnostic)) return fits(NODE_SETUP) ? NODE_SETUP : SCRIPT;
  if (/(?:Name:|[a-z]) ""(?=[ )])/.test(providerWords(diagnostic))) return EMPTY_NAME;
  const kind = KINDS.find(fits) ?? findByStatus(diagnostic.status ?? 0, message);
  if (kind.blamesValue && isRefresh(diagnostic)) return REFUSED_READ;
  if (!diagnostic.resourceType?.startsWith('azuread_')) return kind;
  // The activity log holds no call to Graph.
  return kind === NOT_FOUND ? NOT_IN_DIRECTORY : { ...kind, needsLog: false };
}

/** A data source's read, and azapi's, is made from the code. The look before a create has the code's name in it. */
const isRefresh = (diagnostic: Diagnostic): boolean =>
  operationOf(diagnostic) === 'read' &&
  !/(?:^|[ .])data[ .]|\bazapi_/.test(`${diagnostic.block} ${diagnostic.address}`) &&
  !mentions(diagnostic, 'presence of', 'checking for existing', 'checking if');

function findByStatus(status: number, message: string): FaultKind {
  if (status >= 500) return SERVICE_FAULT;
  if (status === 404) return NOT_FOUND;
  if (!message) return NO_REASON;
  return status === 400 && /\b(?:property|parameter|field|value)\b/i.test(message) ? BAD_VALUE : UNCLEAR;
}
