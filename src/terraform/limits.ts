import { Stop } from '../support/stop.js';

const MB = 2 ** 20;

/** In MB. A plan holds its state several times over, so the last two leave room for any state within the first. */
const LIMITS = { state: 150, planFile: 600, planJson: 1000 };
const NAMES = { state: 'State', planFile: 'Unpacked, the plan file', planJson: 'As JSON, the plan' };

export type Limited = keyof typeof LIMITS;

export const isWithinLimit = (what: Limited, bytes: number): boolean => bytes <= LIMITS[what] * MB;

export function requireWithinLimit(what: Limited, bytes: number): void {
  if (isWithinLimit(what, bytes)) return;
  throw new Stop({
    code: 'too-large',
    reason: `${NAMES[what]} is ${Math.ceil(bytes / MB)} MB, and tf reads up to ${LIMITS[what]} MB.`,
    next: 'Fix any error by hand: `tf heal explain` reads a log, and needs no state. For tf to heal here, split the configuration into smaller root modules.',
  });
}

export const isTooLarge = (error: unknown): error is Stop => error instanceof Stop && error.why.code === 'too-large';
