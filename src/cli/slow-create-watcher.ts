import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { listPlaybooks } from '../../playbooks/index.js';
import { WATCHED_TYPES } from '../../playbooks/shared/launcher-hints.js';
import { SlowCreateWatcher } from '../engine/investigate/slow-create-watcher.js';
import { loadHclParser } from '../hcl/parser.js';
import { Accounts } from '../providers/accounts.js';
import { Page } from '../report/text.js';
import { MINUTE } from '../support/duration.js';
import { Secrets } from '../support/secrets.js';
import type { Capture } from '../terraform/capture.js';
import { Client } from '../terraform/client.js';
import { Driver } from '../terraform/driver.js';
import { Invocation } from '../terraform/invocation.js';
import { usesRemoteRuns } from '../terraform/origin.js';
import { readPlanArchive, readPlannedValues } from '../terraform/plan-archive.js';
import type { Plan } from '../terraform/plan.js';
import { readPrintedValues } from '../terraform/printed-values.js';
import { findSensitiveValues } from '../terraform/sensitive.js';
import { Sources } from '../terraform/sources.js';
import type { State } from '../terraform/state.js';
import { readTranscript } from '../terraform/transcript.js';
import { chooseAside } from './aside.js';
import type { Launch } from './launch.js';

export interface OpenedWatcher {
  look(stdout: Capture): Promise<void>;
}

/** Connects the watch on slow creates to the running apply. Each part is read only once a playbook asks for it. */
export function openSlowCreateWatcher(launch: Launch, ended: AbortSignal): OpenedWatcher {
  const { binary, line, env, origin, interrupts, settings } = launch;
  // A remote run signs in as somebody else.
  if (usesRemoteRuns(origin)) return { look: () => Promise.resolve() };
  const signal = AbortSignal.any([ended, interrupts.toAbortSignal()]);
  const invocation = new Invocation(line, env);
  const client = new Client(binary, invocation, origin, interrupts, signal);
  const sources = new Sources(invocation);
  const secrets = new Secrets(env);
  const planFile = invocation.planFile && resolve(line.directory, invocation.planFile);

  let plan: Promise<Plan> | undefined;
  let state: Promise<State> | undefined;
  // No plan can be made while the apply holds the lock.
  const getPlan = async () => (planFile ? (plan ??= client.showPlan(planFile)) : undefined);
  const readState = async () =>
    planFile ? readPlanArchive(readFileSync(planFile)).state : new Driver(client, sources, undefined).pullState();
  const getState = () => (state ??= readState());
  const context = {
    runId: 'watch',
    directory: line.directory,
    limits: () => ({ signal, patience: MINUTE }),
    onSecret: (secret: string) => secrets.addCredential(secret),
  };
  const accounts = new Accounts(sources, context, getPlan);
  const readerOf = accounts.openReaders();

  const watch = new SlowCreateWatcher({
    playbooks: listPlaybooks(settings.ownPlaybooks),
    deny: settings.deny,
    types: WATCHED_TYPES,
    signal,
    state: getState,
    async azure(address) {
      await loadHclParser();
      return { reader: await readerOf(address), isCertain: (await accounts.find(address)).isCertain };
    },
    async learnSecrets() {
      await loadHclParser();
      secrets.addSensitive([...sources.sensitiveValues(), ...findSensitiveValues((await getPlan()) ?? {})]);
      secrets.addSensitive((await getState()).sensitiveValues());
    },
    tell(alarm) {
      secrets.spare(alarm.address);
      const { playbook, address, cause, evidence, next } = secrets.maskAll(alarm);
      const page = new Page(chooseAside(launch), !line.args.includes('-no-color'));
      page.heading(`${address} will fail, though terraform goes on trying`, 'yellow', playbook);
      page.field('Cause', [cause, ...evidence]);
      page.field('Next', [`${next} You can interrupt terraform once, or wait for its timeout.`]);
    },
  });
  return {
    look: (stdout) =>
      watch.look({
        progress: () => readTranscript(stdout).progress,
        valuesOf: (addresses) =>
          planFile ? readPlannedValues(readFileSync(planFile), addresses) : readPrintedValues(stdout.text(), addresses),
      }),
  };
}
