import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findCommit } from '../journal/new-record.js';
import type { RunRecord } from '../journal/record.js';
import { messageOf } from '../support/errors.js';
import { isHeldOpen, writeDurably } from '../support/files.js';
import type { TerragruntFiles } from './annotations.js';
import { reportToGithub } from './github.js';
import { hasSummary } from './markdown.js';
import { reportToPipelines } from './pipelines.js';
import { inert } from './text.js';

export interface Outlet {
  /** Where tf speaks after a success. */
  afterSuccess: NodeJS.WriteStream;
  /** Whatever tf says ends up in the text of a plan that somebody keeps. */
  isInPlan?: boolean;
  /** Stdout is not for tf, since it holds JSON. */
  isJson?: boolean;
  terragrunt?: TerragruntFiles;
}

/**
 * Sends a run to each report: at its start, so that one that is killed is not missed, and at its end. A report that
 * fails is mentioned at the end, and never changes the exit code.
 */
export function publish(
  record: RunRecord,
  reportPath: string | undefined,
  env: NodeJS.ProcessEnv,
  { afterSuccess, isInPlan = false, isJson = false, terragrunt }: Outlet,
): void {
  const isStart = !record.endedAt;
  const stream = isStart || record.outcome === 'ok' ? afterSuccess : process.stderr;
  const attempt = (name: string, send: () => void) => {
    try {
      send();
    } catch (error) {
      if (!isStart) stream.write(`tf: cannot write ${inert(`${name}: ${messageOf(error)}`)}\n`);
    }
  };
  if (reportPath) attempt('the report', () => writeReport(record, reportPath));
  // When all units have ended, Terragrunt prints a failed one's stderr twice more, and a runner would obey it again.
  const unrepeated = terragrunt && !isJson && (isStart || record.exitCode !== 0) ? process.stdout : undefined;
  if (env.GITHUB_ACTIONS)
    attempt('the GitHub Actions report', () => reportToGithub(record, env, unrepeated ?? process.stderr, terragrunt));
  // Logging commands spoil a plan's text, which is worth it only when there is something for a reviewer to see.
  const isSilent = isInPlan && (isStart || (record.outcome === 'ok' && !hasSummary(record)));
  if (env.TF_BUILD && !isSilent)
    attempt('the Azure Pipelines report', () => reportToPipelines(record, env, unrepeated ?? stream, terragrunt));
}

function writeReport(record: RunRecord, path: string): void {
  const existing = statSync(path, { throwIfNoEntry: false });
  const isDirectory = /[\\/]$/.test(path) || existing?.isDirectory();
  // An earlier run's success must not stand for a run that is killed. But a new file could change what terraform does,
  // as with fileset().
  if (!record.endedAt && !isDirectory && !existing?.isFile()) return;
  const commit = record.commit ?? (record.endedAt ? findCommit(record.directory) : null);
  const text = `${JSON.stringify({ ...record, commit }, null, 2)}\n`;
  if (isDirectory) writeDurably(join(path, `${record.id}.json`), text);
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
