import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findCommit } from '../journal/new-record.js';
import type { RunRecord } from '../journal/record.js';
import { messageOf } from '../support/errors.js';
import { isHeldOpen, writeDurably } from '../support/files.js';
import { reportToGithub } from './github.js';
import { hasSummary } from './markdown.js';
import { reportToPipelines } from './pipelines.js';
import { inert } from './text.js';

/** Sends a finished run to each report. One that fails is mentioned, and never changes the exit code. */
export function publish(
  record: RunRecord,
  reportPath: string | undefined,
  env: NodeJS.ProcessEnv,
  afterSuccess: NodeJS.WriteStream,
  { isInPlan = false } = {},
): void {
  const stream = record.outcome === 'ok' ? afterSuccess : process.stderr;
  const attempt = (name: string, send: () => void) => {
    try {
      send();
    } catch (error) {
      stream.write(`tf: cannot write ${inert(`${name}: ${messageOf(error)}`)}\n`);
    }
  };
  if (reportPath) attempt('the report', () => writeReport(record, reportPath));
  if (env.GITHUB_ACTIONS) attempt('the GitHub Actions report', () => reportToGithub(record, env));
  // Logging commands spoil a plan's text, which is worth it only when there is something for a reviewer to see.
  const isSilent = isInPlan && record.outcome === 'ok' && !hasSummary(record);
  if (env.TF_BUILD && !isSilent) attempt('the Azure Pipelines report', () => reportToPipelines(record, env, stream));
}

function writeReport(record: RunRecord, path: string): void {
  const text = `${JSON.stringify({ ...record, commit: record.commit ?? findCommit(record.directory) }, null, 2)}\n`;
  const existing = statSync(path, { throwIfNoEntry: false });
  if (/[\\/]$/.test(path) || existing?.isDirectory()) writeDurably(join(path, `${record.id}.json`), text);
  // A device or a pipe must be written to, not replaced.
  else if (existing && !existing.isFile()) writeFileSync(path, text);
  else overwrite(path, text, record.id);
}

/** A file that another program holds open is written in place, or else the report goes beside it. */
function overwrite(path: string, text: string, id: string): void {
  try {
    return writeDurably(path, text);
  } catch (error) {
    if (!isHeldOpen(error)) throw error;
  }
  try {
    writeFileSync(path, text, { flush: true });
  } catch (error) {
    const beside = `${path.replace(/\.json$/i, '')}.${id}.json`;
    writeDurably(beside, text);
    throw new Error(`${path} is in use or read-only, so this run is in ${beside}.`, { cause: error });
  }
}
