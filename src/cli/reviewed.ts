import { readFileSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Run } from '../engine/run/run.js';
import { needsPreparing, parseReview } from '../journal/review.js';
import { findUnknownArgument } from '../terraform/arguments.js';
import { HeldPlan } from '../terraform/held-plan.js';
import { Invocation } from '../terraform/invocation.js';
import { usesRemoteRuns } from '../terraform/origin.js';
import { readPlanArchive } from '../terraform/plan-archive.js';
import type { Result } from '../terraform/result.js';
import type { Execution } from '../terraform/run.js';
import { Sources } from '../terraform/sources.js';
import { listChangedInputs } from '../terraform/terragrunt/inputs.js';
import { hasSucceeded, runUserCommand } from '../terraform/user-command.js';
import { codeOf, messageOf } from '../support/errors.js';
import { Page } from '../report/text.js';
import { chooseAside } from './aside.js';
import type { Launch } from './launch.js';

const REMOTE = 'the plan is made and kept by a remote service';
const DEVICE = /^\/(?:dev(?!\/shm\/)|proc)\//;

/** Under `reviewed`, before an apply: whether tf must first repair or check something, in place of running the command as it is. */
export function mustPrepare(launch: Launch): boolean {
  const { planFile } = new Invocation(launch.line, launch.env);
  if (planFile === undefined) return false;
  let entry: string | undefined;
  try {
    entry = readPlanArchive(readFileSync(resolve(launch.line.directory, planFile))).review;
  } catch (error) {
    // Of a file that is not there, terraform has its own word.
    if (codeOf(error) !== 'ENOENT') actAsSafe(launch, usesRemoteRuns(launch.origin) ? REMOTE : messageOf(error));
    return false;
  }
  if (entry === undefined) return false;
  try {
    const review = parseReview(entry);
    return needsPreparing(review) || listChangedInputs(review.inputs, launch.env).length > 0;
  } catch {
    // The engine stops over a damaged list, and reports that.
    return true;
  }
}

/** Under `reviewed`, after a plan: the file that is to get the list. */
export function findFileToList({ line, env, settings }: Launch): string | undefined {
  const out =
    settings.mode === 'reviewed' && line.subcommand === 'plan' && new Invocation(line, env).values('out').at(-1);
  return out ? followLinks(resolve(line.directory, out)) : undefined;
}

/** Runs the user's plan, and then `list`, which prints that plan or another in its place. */
export async function planForReview<Ending>(
  launch: Launch,
  list: (launch: Launch, run: Execution) => Promise<Ending>,
): Promise<Ending> {
  const heldPlan = new HeldPlan();
  try {
    const run = await runUserCommand({ ...launch, heldPlan });
    if (!hasSucceeded(run, launch.line)) heldPlan.release();
    return await list({ ...launch, heldPlan }, run);
  } finally {
    heldPlan.release();
  }
}

/** Terraform writes through a link, where tf would replace it and leave the plan behind it with no list. */
function followLinks(path: string): string {
  try {
    return DEVICE.test(path) ? path : realpathSync(path);
  } catch {
    return path;
  }
}

/** Why no repairs can be listed in that file, if none can. */
export async function findListingObstacle(
  { invocation, directory, cache }: Run,
  file: string,
  first: Result | undefined,
): Promise<string | undefined> {
  if (usesRemoteRuns(directory.origin)) return REMOTE;
  const isEncrypted =
    /\bplan\b/.test(invocation.env.TF_ENCRYPTION ?? '') ||
    new Sources(invocation)
      .blocks('', 'terraform')
      .flatMap(({ blocks }) => blocks.filter(({ type }) => type === 'encryption'))
      .some(({ blocks }) => blocks.some(({ type }) => type === 'plan'));
  if (isEncrypted) return 'it is encrypted';
  const unknown = findUnknownArgument(invocation);
  if (unknown) return `tf cannot plan with ${unknown}`;
  if (DEVICE.test(file)) return 'it is not a file';
  // Terraform can show the plan while `canPlan` pulls state.
  if (first?.hasSucceeded) cache.openOwnPlanAhead(first);
  return (await cache.canPlan()) ? undefined : 'that needs terraform 1.5 or later, or OpenTofu';
}

export function actAsSafe(launch: Launch, why: string): void {
  launch.settings.mode = 'safe';
  launch.heldPlan?.release();
  const page = new Page(chooseAside(launch), !launch.line.args.includes('-no-color'));
  page.heading(`This plan cannot carry reviewed repairs: ${why}. tf acts as with --heal=safe.`, 'yellow');
}
