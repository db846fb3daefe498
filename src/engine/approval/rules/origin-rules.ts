import { compareOrigins } from '../../../terraform/origin.js';
import { editedSources } from '../../../terraform/plan-archive.js';
import type { Rule } from './rule.js';

export const sameState: Rule = (_, { approved, candidate }) => {
  const [before, now] = [approved?.archive, candidate.archive];
  if (!before || !now) return [];
  const differing = compareOrigins(before.origin, now.origin) ?? (!before.state.isAncestorOf(now.state) && 'lineage');
  return differing ? [{ address: `The ${differing}`, reason: 'is not that of the approved plan' }] : [];
};

/** The files must be the same, since some edits show in no planned change. An edited provisioner is one. */
export const sameConfiguration: Rule = (_, { approved, candidate }) => {
  const [before, now] = [approved?.archive, candidate.archive];
  return before && now ? editedSources(before, now).map((address) => ({ address, reason: 'differs' })) : [];
};
