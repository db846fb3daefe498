import {
  azureWords,
  definePlaybook,
  type Diagnostic,
  isWithin,
  judgeEach,
  mentions,
  MINUTE,
  operationOf,
  refuse,
  repair,
  sameId,
  SECOND,
  valueOf,
  type Wait,
} from 'tf-heal';
import { holderFix } from './fixes/holders.js';
import { idsIn } from '../knowledge/ids.js';
import { cannotAsk, mayPass } from '../knowledge/signals.js';

/** These say by themselves that a delete was refused. */
const DELETE_CODE =
  /^InUse\w+CannotBeDeleted$|(?:PublicIPAddress|Policy)CannotBeDeleted$|^CannotDelete(?:Resource$|\w*InUse)|^(?:Nic|PublicIPAddress|LoadBalancer)InUse|^NicReservedForAnotherVm$/;
const CODE =
  /InUse|BeingUsed|With\w+CannotBeDeleted|(?:Is|Still)(?:Referenced|Attached|Associated)|NotEmpty$|Has\w*(?:Child|Depend|Associat|Referen|Link|Assignment)/;
const SENTENCE =
  /\bin use\b|\b(?:because|since|as|while) (?:it|there) (?:(?:is|are) still|still (?:has|contains))|\b(?:used|referenced) (?:by|in)\b|\b(?:is|are|still|currently|being) (?:attached|associated|allocated|assigned|linked|referenced|used)\b|(?:nested|child|dependent) (?:\w+ )?resources|resources (?:are )?associated|\bdepends? on (?:it|this)\b|\b(?:with|has) children\b|must (?:first )?be (?:deleted|removed|detached) (?:before|first)|(?:delete|remove|detach) [^.]{1,120} (?:before (?:you )?delet|first\b)/i;
// What it holds is in the plural, unlike a setting that protects it.
const CONTENTS =
  /\b(?:because|since|as) (?:it (?:has|contains)|there are) (?:[\w-]+ ){0,3}[a-z]+(?:s\b|\(s\))|\b(?:are|is) (?:deleted|removed|detached) before/i;
// Only a person lifts these.
const PROTECTED = /immutab|legal ?hold|\bCNAME/i;
const MOST_HOLDERS = 5;
const WAIT: Wait = {
  kind: 'wait',
  reason: 'the resource to be no longer in use',
  pause: 10 * SECOND,
  patience: 10 * MINUTE,
};

export default definePlaybook<{ holders: string[]; nested: string[] }>({
  id: 'dependency-in-use',
  title: 'A resource to be deleted is still in use',
  remedy: 'waits, if what uses the resource is being deleted',
  permissions: [],
  fix: holderFix,
  lastingFix:
    'If the resource that uses it is in this configuration, add a reference between the two, so that terraform deletes them in order. Otherwise detach or delete that resource yourself.',

  recognise(diagnostic) {
    if (!isHeld(diagnostic) || !mayPass(diagnostic)) return undefined;
    const words = azureWords(diagnostic) || diagnostic.text;
    const holders = idsIn(
      /(?:in use|used by|referenced|allocated to|attached to|associated|reserved for|include)(.*)/i.exec(words)?.[1] ??
        '',
    );
    // ARM gives nested resources without their subscription and group.
    const nested = /IDs include: (.*)/.exec(words)?.[1]?.match(/(?<=['\s,])Microsoft\.\w+(?:\/[^\s'",/]+){4,}/gi) ?? [];
    return { cause: 'Azure will not delete it while another resource uses it.', facts: { holders, nested } };
  },

  investigate: judgeEach(async (finding, evidence) => {
    const own = (await evidence.state()).get(finding.address ?? '')?.id;
    const nested = own ? finding.facts.nested.map((id) => [...own.split('/').slice(0, 6), id].join('/')) : [];
    const holders = [...finding.facts.holders, ...nested].filter((id) => !sameId(id, own)).slice(0, MOST_HOLDERS);
    const destroyed = [...evidence.run.destroyedIds].map((id) => id.split('|')[0] ?? id);
    const azure = await evidence.azure(finding.address);
    const seen: string[] = [];
    const deleting: string[] = [];
    for (const holder of holders) {
      const isDestroyed = destroyed.some((id) => isWithin(holder, id));
      // Azure names a part, such as an IP configuration; it is the whole resource that gets deleted.
      const whole = own && isWithin(holder, own) ? holder : holder.split('/').slice(0, 9).join('/');
      const now = await azure.resource(whole);
      const isDeleting = /^Deleting$/i.test(valueOf(now)?.provisioningState ?? '');
      if (/serviceAssociationLinks/i.test(holder) || !(isDestroyed || isDeleting || now.status === 'absent')) {
        return refuse(finding, {
          reason: `${holder} still uses it, and nothing shows that this is about to end. tf never deletes a resource to free another.`,
          evidence: now.status === 'unknown' ? [cannotAsk(now.reason)] : [],
          next: 'Detach or delete the resource that uses it, and run the command again.',
        });
      }
      if (isDeleting) deleting.push(whole);
      seen.push(isDestroyed ? `This run destroyed ${holder}.` : `${whole} is ${isDeleting ? 'Deleting' : 'gone'}.`);
    }
    if (holders.length === 0) {
      const kin = own && destroyed.find((id) => sameId(serviceOf(id), serviceOf(own)));
      if (kin) {
        const guess = `The error does not say what uses it. It may be ${kin}, of the same service, which this run destroyed.`;
        return repair(finding, { evidence: [guess], actions: [{ ...WAIT, retries: 3 }] });
      }
      return refuse(finding, {
        reason: 'The error does not say what uses it.',
        next: 'Find what uses it in the Azure portal.',
      });
    }
    const until = async () =>
      (await Promise.all(deleting.map((id) => azure.live.resource(id)))).every(({ status }) => status !== 'found');
    return repair(finding, { evidence: seen, actions: [{ ...WAIT, until: deleting.length ? until : undefined }] });
  }),
});

const serviceOf = (id: string) => /.*\/providers\/([^/]+)/i.exec(id)?.[1];

function isHeld(diagnostic: Diagnostic): boolean {
  const { codes, status, text } = diagnostic;
  const operation = operationOf(diagnostic);
  // On an update of the parent, the same code means that the configuration has dropped something still in use.
  if (operation === 'write' || mentions(diagnostic, 'CreateOrUpdate')) return false;
  if (codes.some((code) => DELETE_CODE.test(code)) || /is in use by .{0,600}and cannot be deleted/.test(text))
    return true;
  const words = azureWords(diagnostic);
  const isDelete = operation
    ? operation === 'delete'
    : /(?:cannot|can not|can't|unable to) (?:be )?delete/i.test(words);
  if (!isDelete || [401, 403, 404].includes(status ?? 0) || PROTECTED.test(words)) return false;
  return codes.some((code) => CODE.test(code)) || SENTENCE.test(words) || CONTENTS.test(words);
}
