import { accessSync, constants, existsSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { valueOf } from '../../azure/lookup.js';
import type { Run } from '../../engine/run/run.js';
import type { Settings } from '../../engine/ports/settings.js';
import { Page } from '../../report/text.js';
import { formatDuration } from '../../support/duration.js';
import { messageOf } from '../../support/errors.js';
import { findHome } from '../../support/home.js';
import { VERSION } from '../../support/version.js';
import { findOnPath, findOtherTf, isShim } from '../../terraform/binary.js';
import { openEngine } from '../healing.js';
import { type Context, launchFor } from './context.js';

/** Exits 1 for a problem, and 0 for warnings. */
export async function doctor(context: Context): Promise<number> {
  const page = new Page(process.stdout);
  const self = realpathSync(process.argv[1] ?? '.');
  const first = findOnPath('tf', process.env, () => true);
  page.heading('Programs');
  page.field('tf', [`${VERSION}, on Node ${process.versions.node}, at ${self}`]);
  if (findOtherTf(process.env))
    page.field('Warning', [
      `Another tf comes first on PATH: ${first}. It is another program, such as tenv's, and heals nothing.`,
      'Write tf-heal wherever you would write tf, or reorder PATH.',
    ]);
  else if (first && !isShim(first) && realpathSync(first) !== self)
    page.field('Warning', [`Another installation of this program comes first on PATH: ${first}.`]);

  let run: Run | undefined;
  try {
    const opened = await openEngine(launchFor(context, 'plan'));
    const version = await opened.client.version();
    run = opened.run;
    page.field('Wraps', [`${opened.client.binary}, version ${version}`]);
    if (/^(?:0|1\.[0-4])\./.test(version))
      page.field('Warning', ['With a terraform older than 1.5, tf can only wait, retry and advise.']);
  } catch (error) {
    page.field('Problem', [messageOf(error)]);
  }

  const home = findHome(process.env);
  page.heading('Settings');
  page.field('Problem', [context.problem]);
  page.items(describeSettings(context.settings));
  page.items([`journal: ${home} (${process.env.TF_HEAL_DIR ? 'TF_HEAL_DIR' : 'default'})`]);
  if (!isWritable(home))
    page.field('Problem', ['The journal cannot be written, so tf will change neither state nor Azure.']);
  const isUsable = run && (await checkAzure(page, run));
  return isUsable && isWritable(home) && !context.problem ? 0 : 1;
}

function describeSettings(settings: Settings): string[] {
  const ids = (listed: { id: string }[]) => listed.map(({ id }) => id).join(', ') || 'none';
  const values = {
    mode: settings.mode,
    allow: settings.allow.join(', ') || 'none',
    deny: settings.deny.join(', ') || 'none',
    finish: settings.finish.join(', ') || 'none',
    budget: formatDuration(settings.budget),
    deadline: settings.deadline ? formatDuration(settings.deadline) : 'none',
    attempts: settings.attempts ?? 'no cap',
    preflight: settings.preflight,
    applyIdentity: settings.applyIdentity ?? 'whoever plans',
    planOut: settings.planOut ?? 'none',
    report: settings.report ?? 'none',
    scopes: settings.scopes ? settings.scopes.join(', ') || 'none' : 'any',
    options: Object.keys(settings.tuning).join(', ') || 'none',
    retry: ids(settings.retryRules),
    playbooks: ids(settings.ownPlaybooks),
    diagnoses: ids(settings.ownDiagnoses),
  };
  return Object.entries(values).map(
    ([name, value]) =>
      `${name.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`)}: ${value} (${settings.origins[name] ?? 'default'})`,
  );
}

/** False when there is a credential, and Azure does not take it. */
async function checkAzure(page: Page, run: Run): Promise<boolean> {
  page.heading('Azure');
  const azure = await run.cache.azure(null);
  const identity = await azure.identity();
  if (identity.status === 'unknown') {
    page.field(identity.isUnasked ? 'Warning' : 'Problem', [
      run.secrets.mask(`No sign-in: ${identity.reason}`),
      'Waits and diagnosis still work; repairs in Azure are printed as az commands.',
    ]);
    return identity.isUnasked;
  }
  page.field('Identity', [identity.value.description]);
  if (!(await run.azure.find(null)).isCertain)
    page.field('Warning', [
      'The provider block may sign in as a different identity, so tf changes Azure only if you confirm at a terminal.',
    ]);
  const graph = await azure.directoryObject('object', identity.value.objectId);
  page.field('Graph', [
    graph.status === 'unknown' ? 'Not readable, so a wrong principal id is found only through state.' : 'Readable.',
  ]);

  const subscription = await run.azure.subscription(null);
  const scopes = run.settings.scopes ?? (subscription ? [`/subscriptions/${subscription}`] : []);
  if (scopes.length === 0) page.field('Warning', ['No subscription is set, so permissions were not checked.']);
  for (const scope of scopes) {
    const probe = await azure.allows(scope, '*');
    const gaps = probe.status === 'unknown' ? [`Permissions could not be read: ${probe.reason}`] : [];
    for (const { id, permissions } of probe.status === 'unknown' ? [] : run.playbooks) {
      const answers = await Promise.all(permissions.map((action) => azure.allows(scope, action)));
      const missing = permissions.filter((_, index) => answers[index] && !valueOf(answers[index]));
      if (missing.length) gaps.push(`${id} lacks ${missing.join(', ')}`);
    }
    page.field('Scope', [scope, ...(gaps.length ? gaps : ['Every playbook has its permissions.'])]);
  }
  return true;
}

function isWritable(path: string): boolean {
  if (!existsSync(path)) return dirname(path) !== path && isWritable(dirname(path));
  try {
    accessSync(`${path}/.`, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
