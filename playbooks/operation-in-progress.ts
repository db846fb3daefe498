import {
  azureWords,
  definePlaybook,
  type Diagnostic,
  judgeEach,
  mentions,
  MINUTE,
  refuse,
  repair,
  sameId,
  SECOND,
  valueOf,
} from 'tf-heal';
import { afterSiblingFix } from './fixes/ordering.js';
import { isBusy } from '../knowledge/health.js';
import { idsIn } from '../knowledge/ids.js';
import { mayPass } from '../knowledge/signals.js';

const MOST_RESOURCES = 5;
const HAS_FAILED = 'is in Failed state';
const REPAIR_FAILED = 'Update or re-create that resource, and run the command again.';
const CODE =
  /InProgress|AnotherOperation|Busy$|Conflicting\w*Operation|(?<!Invalid\w*)Concurren(?:cy|t\w*(?:Operation|Request|Update|Write|Modif|Access))|(?:Pending|Ongoing)\w*Operation|Operation(?:Pending|Conflict|Preempted)|Superseded|ResourceNotProvisioned$|Transitioning|In(?:Updating|Transition|Maintenance)|(?<!ResourceGroup(?:Is)?)Being(?:Created|Updated|Deleted|Provisioned)|^(?:RetryableError|ServiceLocked|DeploymentActive|RequestConflict|IfMatchPreconditionFailed|EtagMismatch)$/i;
const WORK = String.raw`(?:operation|request|update|upgrade|deployment|change|modification|write|job)s?`;
const ACTIVITY =
  'Accepted|Activating|Creating|Updating|Upgrading|Provisioning|Scaling|Transitioning|InProgress|Starting|Restarting|Restoring|Migrating';
/** The ways in which a service says so in a sentence, under a code as bare as `Conflict` or `BadRequest`. */
const SENTENCES = [
  String.raw`(?:another|other|previous|already an?) (?:[\w'-]+ ){0,3}${WORK}\b[^.]{0,160}?(?:progress|ongoing|running|pending|underway|being p|to (?:complete|finish))`,
  String.raw`(?:ongoing|pending(?! approval)|in[ -]progress) (?:[\w'-]+ ){0,4}${WORK}\b`,
  String.raw`(?:${WORK}|provisioning|creation|deletion) (?:is |are )?(?:currently |already |still )?(?:in[ -]progress|performing|underway|(?<=already )running)`,
  String.raw`(?:is|are) (?:currently|still|already) (?:bei|provisioning|updating)`,
  String.raw`is being (?:created|updated|modified|provisioned|activated|recovered|purged)`,
  String.raw`is (?:\w+ )?busy\b|state is not terminal|\bin transition\b|modified since (?:the )?last|(?:superseded by|(?:locked|modified) by another) (?:\w+ )?${WORK}\b`,
  String.raw`(?:state|status)(?: (?:of|on) [^\s"]+(?: [^\s"]+)?)?(?: is| =)?:? '?(?:${ACTIVITY})\b|in (?:an? |the )?'?(?:${ACTIVITY})'? (?:provisioning )?state`,
  String.raw`(?:under|undergoing|process of) (?:\w+ )?maintenance|wait (?:until|for) [^.]{0,80}\b${WORK}\b[^.]{0,40}(?:complet|finish)`,
  String.raw`\bnot (?:yet )?ready\b.{0,160}\b(?:try again|retry|wait)|wait for (?:an?|the) (?:ongoing|current|previous)\b`,
].map((source) => new RegExp(source, 'i'));
// A 400 uses these words of settings too, so there they count only beside a request to wait.
const OVERLAP = new RegExp(
  String.raw`(?:concurrent|conflicting|parallel|simultaneous) (?:[\w'-]+ ){0,4}${WORK}\b`,
  'i',
);
const PATIENCE = /\b(?:retry|try again|wait|in[ -]progress)\b/i;
const LATER = /(?:try|retry)\b[^.]{0,40}\b(?:later|after (?:some|a few|a while|\d)|in (?:some time|a few))/i;
// With no word of the state that it is in. Azure names a state that lasts.
const UNSETTLED = /not in (?:an? |the )?'?(?:succeeded|ready|terminal)'? (?:provisioning ?)?state/i;
const UNSETTLED_CODE = /StateNotSucceeded$|NotIn(?:Ready|Succeeded)State$/;
const SETTLED = /\b(?:failed|stopped|disabled|cancell?ed|deallocated|paused)\b/i;
// A failed operation's own status says nothing of the resource that it waited for.
const POLLING_STATUS = /"?status"? ?: ?"Failed"/gi;
const PHRASES = [
  'AnotherOperationInProgress',
  'busy with another operation',
  'busy processing another operation',
  'Another operation is being performed',
  'parallel operations are being performed',
];

export default definePlaybook<{ ids: string[] }>({
  id: 'operation-in-progress',
  title: 'Another operation is in progress',
  remedy: 'waits, and retries with lower parallelism',
  permissions: [],
  fix: afterSiblingFix,
  lastingFix:
    'If two resources here change one parent, order them with depends_on. Otherwise let the other operation finish, and run again.',

  recognise(diagnostic) {
    if (!saysBusy(diagnostic) || !mayPass(diagnostic)) return undefined;
    const ids = idsIn(diagnostic.text).filter((id) => /\/resourceGroups\/[^/]+\/providers\//i.test(id));
    if (mentions(diagnostic, HAS_FAILED))
      return { cause: 'A resource that this depends on has failed.', lastingFix: REPAIR_FAILED, facts: { ids } };
    return { cause: 'Azure says that this resource, or one that it depends on, is busy or not ready.', facts: { ids } };
  },

  investigate: judgeEach(async (finding, evidence) => {
    const azure = await evidence.azure(finding.address);
    const own = (await evidence.state().catch(() => undefined))?.get(finding.address ?? '')?.id;
    const ids = finding.facts.ids.filter((id) => !sameId(id, own)).slice(0, MOST_RESOURCES);
    const stateOf = async (id: string) => valueOf(await azure.live.resource(id))?.provisioningState ?? '';
    const states = await Promise.all(ids.map(stateOf));

    const failed = ids.find((_, index) => /^Failed$/i.test(states[index] ?? ''));
    if (failed ?? (finding.diagnostic && mentions(finding.diagnostic, HAS_FAILED))) {
      return refuse(finding, {
        reason: `${failed ?? 'The resource that it depends on'} is in the Failed state, so waiting cannot help.`,
        next: REPAIR_FAILED,
      });
    }
    const busy = ids.filter((_, index) => isBusy(states[index]));
    const until = async () => !(await Promise.all(busy.map(stateOf))).some(isBusy);
    return repair(finding, {
      evidence: ids.flatMap((id, index) => (states[index] ? `${id} is ${states[index]}.` : [])),
      actions: [
        {
          kind: 'wait',
          reason: 'the other operation to finish',
          pause: 5 * SECOND,
          patience: 15 * MINUTE,
          lowersParallelism: true,
          until: busy.length ? until : undefined,
        },
      ],
    });
  }),
});

function saysBusy(diagnostic: Diagnostic): boolean {
  const { codes, status, text } = diagnostic;
  if (codes.some((code) => CODE.test(code)) || mentions(diagnostic, ...PHRASES)) return true;
  // The provider's time-out names the state that it last saw. That work is this run's own, and has had its time.
  if ([401, 403, 404].includes(status ?? 0) || /timeout while waiting|deadline exceeded/.test(text)) return false;
  const words = azureWords(diagnostic);
  if (!words) return /another operation .{0,120}in[ -]progress|currently being (?:recovered|deleted)/i.test(text);
  if (codes.some((code) => UNSETTLED_CODE.test(code))) return !SETTLED.test(words.replace(POLLING_STATUS, ''));
  if (SENTENCES.some((sentence) => sentence.test(words))) return true;
  if (OVERLAP.test(words) && (status !== 400 || PATIENCE.test(words))) return true;
  if (status !== 409 || mentions(diagnostic, 'already exists')) return false;
  return LATER.test(words) || (UNSETTLED.test(words) && !SETTLED.test(words));
}
