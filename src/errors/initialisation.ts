import { type Diagnostic, mentions } from './diagnostic.js';

/** What `init` has yet to do: fetch what is missing, replace a module, choose a provider's version, or set up the backend. */
export type InitNeed = 'install' | 'replace' | 'select' | 'backend';

const NOT_INSTALLED = [
  'This module is not yet installed',
  'Module not installed',
  "This module's local cache directory",
  'there is no package for',
  'Plugin reinitialization required',
  'Could not satisfy plugin requirements',
  "but that provider isn't available",
];
const CHANGED = ['Module source has changed', 'Module version requirements have changed'];
/** The lock file disagrees with something, which a plain `init` does not repair. */
const MISMATCH = ['does not match any of the', 'match the updated version constraints', 'given plan file'];

export function findInitNeed(diagnostic: Diagnostic): InitNeed | undefined {
  // These are errors of the whole configuration. At an address, the words are something that a resource quotes.
  if (diagnostic.address) return undefined;
  if (mentions(diagnostic, 'Initial configuration of the requested backend')) return 'backend';
  if (mentions(diagnostic, ...CHANGED)) return 'replace';
  if (mentions(diagnostic, ...NOT_INSTALLED)) return 'install';
  if (mentions(diagnostic, ...MISMATCH)) return undefined;
  if (mentions(diagnostic, 'but no version is selected')) return 'select';
  return mentions(diagnostic, 'Required plugins are not installed') ? 'install' : undefined;
}

/** True when these errors show that the command stopped at once, for want of `init`. */
export const lackInit = (errors: readonly Diagnostic[]): boolean =>
  errors.length > 0 && errors.every((error) => findInitNeed(error) !== undefined);
