import { spawnSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { VERSION } from '../support/version.js';
import { findOwnName } from '../terraform/binary.js';
import type { Invocation } from '../terraform/invocation.js';
import { locate, type Origin } from '../terraform/origin.js';
import { findUnit } from '../terraform/unit.js';
import type { RunRecord } from './record.js';

/** Fields that hold names and ids. Masking them would break the format, or the undo. */
export const NEVER_MASKED = new Set(
  (
    'id program kind type status outcome verdict playbook address directory unit workspace backend lineage backup startedAt endedAt at ' +
    'scope roleDefinitionId principalId principalType family condition conditionVersion description endDateTime ' +
    'delegatedManagedIdentityResourceId subscription namespace location attribute runId behind unprovedDiff lock owner'
  ).split(' '),
);

/** What a run's reports have said of it since its start. */
export type RunStart = Pick<RunRecord, 'id' | 'limitedBy'>;

export function newRecord(invocation: Invocation, origin: Origin, start: Partial<RunStart> = {}): RunRecord {
  const startedAt = new Date(performance.timeOrigin).toISOString();
  const { env, line } = invocation;
  return {
    schema: 1,
    id: start.id ?? `${startedAt.replace(/[-:]|\..*/g, '').replace('T', '-')}-${randomBytes(3).toString('hex')}`,
    version: VERSION,
    startedAt,
    program: findOwnName(env),
    command: invocation.describe(),
    limitedBy: start.limitedBy,
    directory: line.directory,
    unit: findUnit(line.directory, env)?.name,
    workspace: origin.workspace,
    backend: digestOf(origin),
    commit: env.GITHUB_SHA ?? env.BUILD_SOURCEVERSION ?? null,
    process: { host: hostname(), pid: process.pid },
    outcome: 'failed',
    exitCode: 1,
    attempts: 1,
    errors: [],
    findings: [],
    diagnoses: [],
    unchecked: [],
    changes: [],
    temporaryFiles: [],
  };
}

/** Tells two backends apart, and gives away nothing of their settings. */
export const digestOf = ({ backend }: Origin): string => createHash('sha256').update(locate(backend)).digest('hex');

/** Asked only for a record that is written, since it starts a process. */
export function findCommit(directory: string): string | null {
  const { stdout, status } = spawnSync('git', ['rev-parse', 'HEAD'], { cwd: directory, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : null;
}
