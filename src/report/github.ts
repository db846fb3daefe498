import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import type { RunOutcome, RunRecord } from '../journal/record.js';
import { toAnnotations } from './annotations.js';
import { hasSummary, toMarkdown } from './markdown.js';
import { countRunRepairs } from './outputs.js';

const BEST_TO_WORST: RunOutcome[] = ['ok', 'healed', 'needs-approval', 'failed'];

export function reportToGithub(record: RunRecord, env: NodeJS.ProcessEnv): void {
  for (const { level, message, ...properties } of toAnnotations(record, env.GITHUB_WORKSPACE)) {
    const pairs = Object.entries(properties).flatMap(([name, value]) =>
      value ? `${name}=${escape(String(value), /[%:,]/g)}` : [],
    );
    process.stderr.write(`::${level} ${pairs.join(',')}::${escape(message, /%/g)}\n`);
  }
  if (env.GITHUB_STEP_SUMMARY && hasSummary(record)) appendFileSync(env.GITHUB_STEP_SUMMARY, toMarkdown(record));

  // One step may run tf many times, as Terragrunt does, and the last value of an output wins.
  const written =
    env.GITHUB_OUTPUT && existsSync(env.GITHUB_OUTPUT) ? readFileSync(env.GITHUB_OUTPUT, 'utf8').split('\n') : [];
  const worse = BEST_TO_WORST.slice(BEST_TO_WORST.indexOf(record.outcome) + 1);
  if (!worse.some((outcome) => written.includes(`outcome=${outcome}`)))
    setOutputs({ outcome: record.outcome, 'run-id': record.id, 'stop-code': record.stop?.code ?? '' }, env);
  const earlier = Number(written.findLast((line) => /^repairs=\d+$/.test(line))?.slice('repairs='.length) ?? 0);
  setOutputs({ repairs: String(earlier + countRunRepairs(record)) }, env);
}

export function setOutputs(outputs: Record<string, string>, env: NodeJS.ProcessEnv): void {
  const fence = randomUUID();
  const entries = Object.entries(outputs).map(([name, value]) =>
    /[\r\n]/.test(value) ? `${name}<<${fence}\n${value}\n${fence}\n` : `${name}=${value}\n`,
  );
  if (env.GITHUB_OUTPUT) appendFileSync(env.GITHUB_OUTPUT, entries.join(''));
}

const escape = (text: string, marks: RegExp) => text.replace(marks, encodeURIComponent);
