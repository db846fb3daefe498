import { type Grant, type PimSchedule, sameGrant, type Unknown } from 'tf-heal';

/** Azure lists an activation and an active PIM assignment as role assignments. Only their schedule shows that they end. */
export function findTemporary(schedules: readonly PimSchedule[], grant: Grant): PimSchedule | undefined {
  const own = schedules.filter((schedule) => sameGrant(schedule, grant));
  return own.find(isActivation) ?? own.find(({ endDateTime }) => endDateTime);
}

export const isActivation = ({ assignmentType }: PimSchedule): boolean => assignmentType === 'Activated';

export const describeTemporary = (schedule: PimSchedule): string =>
  isActivation(schedule) ? 'a role that a person has activated in PIM' : 'a time-bound PIM assignment';

export const applyAfter = ({ endDateTime }: PimSchedule): string =>
  `Apply again once it has ended${endDateTime ? `, at ${endDateTime}` : ''}.`;

/** With schedules unread: a service principal cannot activate a role, and a tenant with no licence has no PIM. */
export const rulesOutActivation = (unread: Unknown, principalType: string | undefined): boolean =>
  principalType === 'ServicePrincipal' || unread.reason.startsWith('400 AadPremiumLicenseRequired');
