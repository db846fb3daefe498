import { statSync } from 'node:fs';
import { join } from 'node:path';
import { EARLIER_UNSAVED_STATE, UNSAVED_STATE, type Veto } from '../errors/vetoes.js';
import type { Command } from '../support/shell.js';
import type { Invocation } from './invocation.js';
import { findUnit } from './unit.js';

export const unsavedStatePath = ({ line }: Invocation): string => join(line.directory, 'errored.tfstate');

/**
 * One command, since the next line of a pasted list runs whether or not the push worked. Terraform's own push cannot
 * write under a lock that is held, nor read an encrypted file.
 */
export const saveByHand = ({ lock, over }: { lock?: string; over?: Version } = {}): Command[] => [
  [
    'tf',
    'heal',
    'push-state',
    ...(lock ? [`--lock-id=${lock}`] : []),
    ...(over ? [`--over=${nameVersion(over)}`] : []),
  ],
];

type Version = { lineage: string; serial: number };

/** A state that was never written has no lasting lineage. */
export const nameVersion = ({ lineage, serial }: Version): string => (serial === 0 ? 'empty' : `${lineage}:${serial}`);

/** The next plan ignores this file, and would make everything in it a second time. */
export function findUnsavedState(invocation: Invocation): Veto | undefined {
  const path = unsavedStatePath(invocation);
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file) return undefined;
  const unit = findUnit(invocation.line.directory, invocation.env);
  const place = unit?.isTerragrunt
    ? `beside the terragrunt.hcl of ${unit.name}`
    : 'in the working directory, after init';
  const keep = `Have the pipeline keep it before the CI agent is deleted. Use a private artifact, since the file holds secrets. On another CI agent, put it ${place}.`;
  if (file.mtimeMs < performance.timeOrigin) {
    return { ...EARLIER_UNSAVED_STATE, details: [`The file is ${path}. ${keep}`], commands: saveByHand() };
  }
  // A file system that keeps no time of birth gives 0.
  const hasReplacedAnother = file.birthtimeMs > 0 && file.birthtimeMs < performance.timeOrigin;
  return {
    ...UNSAVED_STATE,
    details: [
      `The only record of what this run did is ${path}. ${keep}`,
      ...(hasReplacedAnother
        ? ['Terraform wrote it over the file of an earlier run, so state lacks what that run created.']
        : []),
    ],
    next: 'Stop any queued run, and release no lock. Once the backend answers, run this. If state is locked, the command shows who holds the lock and what to do.',
    commands: saveByHand(),
    isFinal: hasReplacedAnother,
  };
}
