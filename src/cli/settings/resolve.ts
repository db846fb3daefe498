import { idOf, type Settings } from '../../engine/ports/settings.js';
import { MINUTE } from '../../support/duration.js';
import { UserError } from '../../support/errors.js';
import { isAtTerminal } from '../../terraform/interrupts.js';
import type { Given } from './flags.js';
import { findSettingsFiles } from './locate.js';
import { narrowScopes } from './scopes.js';

/** Flags beat variables, which beat the settings files. But all three add to `deny`, and each can only narrow the scopes. */
export async function resolveSettings(given: Given, directory: string, { isHealing = true } = {}): Promise<Settings> {
  // To check an id, tf may have to run the team's own playbooks. Whoever turns tf off wants none of that code to run.
  const isOff = given.mode === 'off';
  const named = isOff ? [] : [...(given.allow ?? []), ...(given.deny ?? [])].map(idOf);
  const builtIn = named.length ? (await import('./built-in-ids.js')).BUILT_IN_IDS : [];
  const needsFiles = (isHealing && !isOff) || named.some((id) => !builtIn.includes(id));
  const paths = needsFiles ? findSettingsFiles(directory) : [];
  const filed = paths.length ? await (await import('./settings-files.js')).readSettingsFiles(paths) : {};
  const settings: Settings = {
    mode: isAtTerminal() ? 'ask' : 'safe',
    allow: [],
    finish: [],
    budget: 20 * MINUTE,
    preflight: false,
    tuning: {},
    ownPlaybooks: [],
    ownDiagnoses: [],
    retryRules: [],
    ...filed,
    ...given,
    givenScopes: given.scopes,
    deny: [...(filed.deny ?? []), ...(given.deny ?? [])],
    origins: { ...filed.origins, ...given.origins },
  };
  if (given.scopes && filed.scopes) narrowScopes(settings, filed.scopes, filed.origins?.scopes ?? '');
  if (isOff) return settings;

  const known = [...builtIn, ...[...settings.ownPlaybooks, ...settings.retryRules].map(({ id }) => id)];
  for (const name of ['allow', 'deny'] as const) {
    const others = given[name]?.map(idOf).filter((id) => !known.includes(id)) ?? [];
    const diagnoses = name === 'deny' && others.length ? await listDiagnosisIds(settings) : [];
    const stranger = others.find((id) => !diagnoses.includes(id));
    if (stranger)
      throw new UserError(
        `${given.origins[name]} names "${stranger}", which is not a playbook. They are ${known.join(', ')}.`,
      );
  }
  return settings;
}

async function listDiagnosisIds({ ownDiagnoses }: Settings): Promise<string[]> {
  return [...(await import('./diagnosis-ids.js')).DIAGNOSIS_IDS, ...ownDiagnoses.map(({ id }) => id)];
}
