import { groupBy, parseAddress, type Unchecked, unique } from 'tf-heal';
import { cannotAsk } from './signals.js';

const MOST_TYPES = 3;

export const isUnchecked = (seen: object): seen is Unchecked => 'unchecked' in seen;

/** Puts what could not be checked into one line for each reason. Azure's refusals name their scope, and count as one. */
export function countGaps<Seen extends object>(seen: (Seen | Unchecked)[]): (Seen | Unchecked)[] {
  const kinds = groupBy(seen.filter(isUnchecked), ({ unchecked }) =>
    unchecked.startsWith(cannotAsk('')) ? '' : unchecked,
  );
  return [...seen.filter((one) => !isUnchecked(one)), ...[...kinds.values()].flatMap(toOneLine)];
}

function toOneLine(gaps: Unchecked[]): Unchecked[] {
  const addresses = unique(gaps.flatMap(({ address }) => address ?? []));
  if (addresses.length < 2) return gaps.slice(0, 1);
  const types = unique(addresses.map((address) => parseAddress(address).type));
  const named = [...types.slice(0, MOST_TYPES), ...(types.length > MOST_TYPES ? ['…'] : [])].join(', ');
  return [{ address: null, unchecked: `${gaps[0]?.unchecked} (${addresses.length} resources: ${named})` }];
}
