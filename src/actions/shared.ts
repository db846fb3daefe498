import { z } from 'zod';
import { type Grant, lastSegment } from '../azure/ids.js';
import type { AzureError } from '../azure/lookup.js';
import { findAction, type Plan } from '../terraform/plan.js';
import type { UndoResult } from './kind.js';

export const text = z.string();
export const optionalText = text.optional();
export const GRANT_FIELDS = {
  scope: text,
  roleDefinitionId: text,
  principalId: text,
  condition: optionalText,
  conditionVersion: optionalText,
};

export const NO_BACKUP = 'the state backup is not on this machine';

// A PIM assignment's or an association's id is several, joined by bars; the first says where it is.
export const firstIdOf = ({ id }: { id: string }): string => id.split('|')[0] ?? id;

export const isChangedBy = ({ address }: { address: string }, plan: Plan): boolean =>
  !['no-op', 'read'].includes(findAction(plan, address) ?? 'no-op');

export const describeGrant = ({ roleDefinitionId, principalId, scope }: Grant): string =>
  `role ${lastSegment(roleDefinitionId)} to ${principalId} at ${scope}`;

export async function grantUnlessHeld(grant: Promise<void>): Promise<UndoResult> {
  try {
    await grant;
    return 'undone';
  } catch (error) {
    if ((error as AzureError).code === 'RoleAssignmentExists') return 'superseded';
    throw error;
  }
}

/** An import cannot stand in for a create that has a provisioner. */
export const SKIPS_PROVISIONER = {
  reason: 'It has a provisioner, which runs only when terraform creates the object, and not after an import.',
  next: "If the object is yours and holds nothing that you need, delete it and apply again. Otherwise import it, and run the provisioner's command yourself.",
};
