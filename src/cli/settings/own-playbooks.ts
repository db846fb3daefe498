import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import * as api from '../../playbook-api/index.js';
import { messageOf } from '../../support/errors.js';
import type { SettingsDocument } from './document.js';
import { PLAYBOOK_ID } from './schema.js';

const method = z.custom((value) => typeof value === 'function', 'expected a function');

const playbookShape = z.object({
  id: z.string().regex(PLAYBOOK_ID, 'expected lower-case words joined by dashes'),
  title: z.string(),
  remedy: z.string().nullish(),
  permissions: z.array(z.string()),
  lastingFix: z.string(),
  recognise: method.optional(),
  foresee: method.optional(),
  fix: method.optional(),
  notice: method.optional(),
  watch: method.optional(),
  investigate: method,
});

const diagnosisShape = playbookShape
  .pick({ id: true, title: true, permissions: true, foresee: true })
  .extend({ recognise: method, investigate: method.optional() });

const KINDS = {
  playbooks: { noun: 'playbook', shape: playbookShape },
  diagnoses: { noun: 'diagnosis', shape: diagnosisShape },
};

export const loadOwnPlaybooks = (file: SettingsDocument) => loadModules<api.Playbook>(file, 'playbooks');

export const loadOwnDiagnoses = (file: SettingsDocument) => loadModules<api.Diagnosis>(file, 'diagnoses');

/** A module's default export is the thing itself, or a function that is handed the API and returns it. */
async function loadModules<T>(file: SettingsDocument, key: keyof typeof KINDS): Promise<T[]> {
  const { noun, shape } = KINDS[key];
  const loaded: T[] = [];
  for (const [index, name] of (file.values[key] ?? []).entries()) {
    const path = resolve(dirname(file.path), name);
    let exported: unknown;
    try {
      const module = (await import(pathToFileURL(path).href)) as { default?: unknown };
      if (wasLoadedAsCommonJs(path)) throw new Error('it is CommonJS. Name it .mjs, and use `export default`');
      exported =
        typeof module.default === 'function'
          ? await (module.default as (given: typeof api) => unknown)(api)
          : module.default;
    } catch (error) {
      throw file.mistake([key, index], `cannot load ${name}: ${messageOf(error).replace(/ imported from .*/s, '')}`);
    }
    const [issue] = shape.safeParse(exported).error?.issues ?? [];
    if (issue) {
      throw file.mistake(
        [key, index],
        `the default export of ${name} is not a ${noun} (${[...issue.path, issue.message].join(': ')})`,
      );
    }
    loaded.push(exported as T);
  }
  return loaded;
}

/** CommonJS without 'use strict' ignores a write to a frozen plan, so a check that relies on one would find nothing. */
function wasLoadedAsCommonJs(path: string): boolean {
  const require = createRequire(path);
  return require.resolve(path) in require.cache;
}
