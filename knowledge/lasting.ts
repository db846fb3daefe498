// What no wait cures, whatever status and code it comes with.
import { azureWords, type Diagnostic } from 'tf-heal';

const LIMIT_CODE =
  /quota|Limit(?:Exceeded|Reached)|Exceed(?:ed|s)\w*(?:Limit|Count)|Count\w*(?:Exceeded|Reached)|^Max/i;
const RATE_CODE = /Throttl|TooManyRequests|Rate(?:Limit|TooLarge|Exceeded)|(?:Request|Activity)s?Limit/i;
const QUOTA = /(?<![\w/-])quotas?(?![\w/-])/i;
const LIMIT =
  /maximum (?:allowed )?(?:number|count) of|(?:cannot|can't|not allowed to) (?:create|have) more than|(?:request|requesting) (?:an?|a limit) increase|operation is throttled for subscription/i;
const RATE =
  /\b(?:per|every|each|last) (?:\d+ )?(?:second|minute|hour)|\b(?:after|in) '?\d+'? (?:second|minute)|rate limit|too many requests (?:have|were)/i;

const CAPACITY_CODE = /AllocationFail|Capacity|Sku(?:Not|Un)Available|InsufficientResources|Overconstrained/i;
const CAPACITY =
  /high demand|(?:insufficient|sufficient|enough|increase|out of|lack of) capacity|capacity (?:constraint|restriction|limit|issue|reason)|no available instances|not accepting|(?:restricted|not available|unavailable) (?:from provisioning )?in (?:this|the selected|the) (?:region|location)/i;

const RULE_CODE = /Disallowed|^ScopeLocked$|DenyAssignment|Disabled|NotRegistered|^AADSTS(?!90033)/;

const NAME_CODE = /Name(?!space)\w*(?:NotAvailable|Unavailable|Exists|InUse|Taken)/;
const OTHER_CHOICE = /\b(?:different|another) (?:\w+ )?(?:name|region|location|sku|size|tier|zone)\b/i;
const WRONG_VALUE =
  /\bvalue\b[^.]{0,120}\bis (?:invalid|not valid)|must be (?:between|greater|less|at least|at most)\b/i;
const MUST_STOP = /(?:^|[.,:;] |please |must )(?:stop|deallocate|disable) (?:it|the|your)\b/i;

/** A quota, or any other limit on how much there may be. Some services send one as a 429. */
export function isStandingLimit(diagnostic: Diagnostic): boolean {
  const words = azureWords(diagnostic) || diagnostic.text;
  if (diagnostic.codes.some((code) => LIMIT_CODE.test(code) && !RATE_CODE.test(code))) return true;
  return (QUOTA.test(words) || LIMIT.test(words)) && !RATE.test(words);
}

/**
 * A limit, a full region, a policy, a lock, a refused sign-in, or whatever asks a person for a change. Their texts
 * often end in "try again later" too.
 */
export const isLasting = (diagnostic: Diagnostic): boolean =>
  isStandingLimit(diagnostic) ||
  diagnostic.codes.some((code) => [CAPACITY_CODE, RULE_CODE, NAME_CODE].some((shape) => shape.test(code))) ||
  [CAPACITY, OTHER_CHOICE, WRONG_VALUE, MUST_STOP].some((wording) => wording.test(azureWords(diagnostic)));

export const isRateCode = (code: string): boolean => RATE_CODE.test(code);
