import { compareOrigins } from '../../../terraform/origin.js';
import { editedSources } from '../../../terraform/plan-archive.js';
import type { Rule } from './rule.js';

export const sameState: Rule = (_, { approved, candidate }) => {
  const [before, now] = [approved?.archive, candidate.archive];
  if (!before || !now) return [];
  const differing = compareOrigins(before.origin, now.origin) ?? (!before.state.isAncestorOf(now.state) && 'lineage');
  return differing ? [{ address: `The ${differing}`, reason: 'is not that of the approved plan' }] : [];
};

/** An edited provisioner, for one, shows in no change. */
export const sameConfiguration: Rule = (_, { approved, candidate }) => {
  const [before, now] = [approved?.archive, candidate.archive];
  return before && now ? editedSources(before, now).map((address) => ({ address, reason: 'differs' })) : [];
};
