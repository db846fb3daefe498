import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { CHECKED_AFTER_SUCCESS, mayDeclareChecked } from '../../playbooks/shared/launcher-hints.js';
import { type Block, expressionsIn, readSource } from '../hcl/blocks.js';
import { literalsIn } from '../hcl/expression.js';
import { loadHclParser } from '../hcl/parser.js';
import { Invocation } from '../terraform/invocation.js';
import { readConfiguration } from '../terraform/modules.js';
import { readPlanSources } from '../terraform/plan-archive.js';
import type { Launch } from './launch.js';

/** Whether the command's configuration has a type that is checked after a success. A comment does not count. */
export async function declaresCheckedType(launch: Launch): Promise<boolean> {
  const files = [...(readSavedSources(launch) ?? readConfiguration(launch.line))];
  const candidates = files.filter(([, text]) => mayDeclareChecked(text));
  if (candidates.length === 0) return false;
  await loadHclParser();
  return candidates.some(([name, text]) => {
    const { blocks, hasError } = readSource(name, text);
    return hasError || blocks.some(isCheckedType);
  });
}

function isCheckedType(block: Block): boolean {
  if (block.type === 'data') return false;
  if (block.type === 'resource' && block.labels[0] === CHECKED_AFTER_SUCCESS.type) return true;
  return expressionsIn(block)
    .flatMap(literalsIn)
    .some((text) => CHECKED_AFTER_SUCCESS.armType.test(text));
}

function readSavedSources({ line, env }: Launch): Map<string, string> | undefined {
  const { planFile } = new Invocation(line, env);
  try {
    return planFile === undefined ? undefined : readPlanSources(readFileSync(resolve(line.directory, planFile)));
  } catch {
    // An encrypted or remote plan leaves only the directory to go by.
    return undefined;
  }
}
