import type { FindingRecord } from '../../journal/record.js';
import type { Finding, Fix, FixEvidence, Patch, Verdict } from '../../playbook-api/index.js';
import { messageOf } from '../../support/errors.js';
import { Stop } from '../../support/stop.js';
import type { Plan } from '../../terraform/plan.js';
import { type EvidenceSources, gatherEvidence } from './evidence.js';
import { requireValidFix } from './fix-shape.js';
import type { Uses } from '../parts.js';
import { isListed } from '../ports/settings.js';
import { isWhole } from '../run/cache.js';

/** More would cost time at the end of a heal, and fill the summary. `tf heal fix` makes them all. */
const MOST_SKETCHED = 20;

export interface Subject {
  finding: Finding;
  verdict?: Verdict;
  isHealed?: boolean;
  isRecalled?: boolean;
  /** The facts that a record has for the same finding. */
  recorded?: unknown;
}

export interface FixProposal extends Fix, Pick<FindingRecord, 'playbook' | 'title' | 'address' | 'file' | 'line'> {
  patches: Patch[];
}

/** Asks the playbooks for the lasting fix of a finding, in this code and with these versions. */
export class Advisor {
  constructor(
    private readonly uses: EvidenceSources &
      Uses<'playbooks' | 'patching' | 'cancellation' | 'person' | 'announcer' | 'inquiry'>,
  ) {}

  /** What is worth a fix in this plan, though no failure may come of it. */
  notice(plan: Plan): Finding[] {
    const { playbooks, settings } = this.uses;
    return playbooks
      .flatMap((playbook) => (playbook.notice?.(plan) ?? []).map((seen) => ({ ...seen, playbook: playbook.id })))
      .filter(({ playbook, address }) => !isListed(settings.deny, playbook, address));
  }

  /** It makes no plan. A playbook that throws has its general advice given, with the reason. */
  async propose(subject: Subject, plan: Plan | undefined): Promise<FixProposal> {
    const { playbooks, patching, settings, inquiry } = this.uses;
    const { finding, verdict, isHealed = false, isRecalled = false, recorded } = subject;
    const playbook = playbooks.find(({ id }) => id === finding.playbook);
    const code = patching.readCode(plan);
    let fix: Fix = { advice: playbook?.lastingFix ?? '' };
    try {
      if (playbook?.fix && !isListed(settings.deny, playbook.id, finding.address)) {
        const evidence: FixEvidence = {
          ...gatherEvidence(this.uses, playbook, plan),
          ...{ code, isHealed, isRecalled, recorded },
          plan: () => Promise.resolve(plan),
          unrefreshedPlan: () => Promise.resolve(undefined),
          verdict: async () => verdict ?? (await inquiry.investigate([finding], plan))[0],
        };
        fix = requireValidFix((await playbook.fix(finding, evidence)) ?? fix);
      }
    } catch (error) {
      if (error instanceof Stop) throw error;
      fix.advice += ` (The playbook could not work out its fix: ${messageOf(error)})`;
    }
    const { address = finding.address, argument } = fix.at ?? {};
    const { file = null, line = null } = (address && code.locate(address, argument)) || {};
    const title = playbook?.title ?? finding.playbook;
    return {
      ...fix,
      patches: fix.patches ?? [],
      playbook: finding.playbook,
      title,
      address: finding.address,
      file,
      line,
    };
  }

  /** For `check`, which prints a refusal's next step itself. */
  async describe(verdict: Verdict, plan: Plan | undefined): Promise<string> {
    const { advice, patches } = await this.propose({ finding: verdict.finding, verdict }, plan);
    const isSaid = verdict.kind === 'refusal' && (patches.length > 0 || advice.endsWith(verdict.next));
    return [isSaid ? '' : advice, patches.length ? '`tf heal fix` may have a patch.' : ''].join(' ').trim();
  }

  /** Puts the specific advice into the record. Whatever goes wrong here, the general advice stays and the run is as it was. */
  async conclude(isJournalled: boolean): Promise<void> {
    const { journal, cancellation, person } = this.uses;
    const { record } = journal;
    if (!record.stop && record.outcome !== 'healed') return;
    try {
      await cancellation.untilCancelled(this.#advise());
      // `--from` needs the record. The errors stay out, since they may quote a secret that only a plan would show.
      if (record.patch?.command.includes(record.id) && !isJournalled)
        journal.store.write(person.mask({ ...record, errors: [], endedAt: new Date().toISOString() }));
    } catch {
      // See above.
    }
  }

  async #advise(): Promise<void> {
    const { journal, announcer, views, patching, directory, invocation } = this.uses;
    const { record } = journal;
    views.stopPlanning();
    const saved = views.firstPlan;
    const entries = await Promise.all(
      [...announcer.verdicts].map(async ([entry, verdict]) => {
        const isDone = record.outcome === 'healed' || Boolean(record.partial?.done.includes(entry.address ?? ''));
        const isHealed = isDone && verdict.kind === 'repair';
        return { entry, proposal: await this.propose({ finding: verdict.finding, verdict, isHealed }, saved?.plan) };
      }),
    );
    const patched = entries.filter(({ proposal }) => proposal.patches.length);
    const sketched = saved ? patched.slice(0, MOST_SKETCHED) : [];
    const { results, diff } = patching.sketch(
      sketched.map(({ proposal }) => proposal.patches),
      saved,
    );
    let needsRecord = false;
    for (const item of entries) {
      const { advice, patches, facts, file, line } = item.proposal;
      const result = results[sketched.indexOf(item)] ?? patches[0];
      const obstacle = result && 'reason' in result ? result : undefined;
      const hasPatch = result !== undefined && 'edits' in result;
      const commands = obstacle?.commands?.length ? obstacle.commands.map((one) => directory.print(one)) : undefined;
      item.entry.lastingFix = hasPatch ? result.summary : advice;
      item.entry.fix = { file, line, hasPatch, obstacle: obstacle?.reason, commands, facts };
      needsRecord ||= hasPatch && facts !== undefined;
    }
    if (!entries.some(({ entry }) => entry.fix?.hasPatch)) return;
    // A plan file has the variables, which the command line then lacks.
    const given = [
      ...(needsRecord ? ['--from', record.id] : []),
      ...(invocation.planFile ? [invocation.planFile] : []),
    ];
    const command = directory.print(['tf', 'heal', 'fix', ...given]);
    // A changed line may hold a secret that only a whole plan marks.
    record.patch = { command, unprovedDiff: saved && isWhole(saved) && diff ? diff : undefined };
  }
}
