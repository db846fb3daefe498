import { z } from 'zod';
import { sameGrant } from '../azure/ids.js';
import { type AzureError, valueOf } from '../azure/lookup.js';
import { type PimRequestType, type PimSchedule, requestSchedule, toPimRequest } from '../azure/pim.js';
import { AzureReader } from '../azure/reader.js';
import { poll } from '../support/clock.js';
import { MINUTE, SECOND } from '../support/duration.js';
import type { Command } from '../support/shell.js';
import type { ActionKind } from './kind.js';
import { describeGrant, GRANT_FIELDS, grantUnlessHeld, isChangedBy, optionalText, text } from './shared.js';

/** Done only once a checked plan holds a change to `address`. */
export interface RemovePimSchedule {
  kind: 'remove-pim-schedule';
  address: string;
  schedule: PimSchedule;
}

const LONGEST_REMOVAL = 15 * MINUTE;

export const removePimSchedule: ActionKind<RemovePimSchedule> = {
  name: 'remove-pim-schedule',
  schema: z.object({
    kind: z.literal('remove-pim-schedule'),
    address: text,
    schedule: z.object({
      family: z.enum(['eligible', 'active']),
      ...GRANT_FIELDS,
      memberType: optionalText,
      assignmentType: optionalText,
      status: optionalText,
      startDateTime: optionalText,
      endDateTime: optionalText,
    }),
  }),
  risk: 'azure',
  phase: 'after-check',
  describe: ({ schedule }) => `Remove the ${schedule.family} PIM assignment of ${describeGrant(schedule)}`,
  describeUndo: ({ schedule }) => `Create the ${schedule.family} PIM assignment of ${describeGrant(schedule)} again`,
  commands: ({ schedule }) => [toCommand(schedule, 'AdminRemove')],
  target: ({ schedule }) => schedule.scope,
  undoCommands: ({ schedule }) => [toCommand(schedule, 'AdminAssign')],
  isDueWith: isChangedBy,
  inAzure: {
    async perform({ schedule }, connection, signal) {
      await requestSchedule(connection, schedule, 'AdminRemove').catch((error: AzureError) => {
        if (error.code !== 'RoleAssignmentDoesNotExist') throw error as Error;
      });
      const azure = new AzureReader(connection).live;
      const isGone = async () => (await findSchedules(azure, schedule))?.length === 0;
      if (!(await poll(isGone, 5 * MINUTE, signal))) throw new Error('Azure still lists the schedule');
    },
    async isBack({ schedule }, connection, { at }) {
      const held = (await findSchedules(new AzureReader(connection).live, schedule)) ?? [];
      return held.length > 0 && !(mayBeLeaving(at) && held.some((other) => isSameTerm(other, schedule)));
    },
    async undo({ schedule }, connection, { at }) {
      const azure = new AzureReader(connection).live;
      const isOld = (other: PimSchedule) => isSameTerm(other, schedule);
      // A removal takes effect late, so the old schedule in a list does not yet show that it stays.
      const isOldGone = async () => !(await findSchedules(azure, schedule))?.some(isOld);
      if (mayBeLeaving(at) && !(await poll(isOldGone, 30 * SECOND))) {
        throw new Error('Azure still lists it, and may yet remove it. Undo it again in a few minutes');
      }
      if ((await findSchedules(azure, schedule))?.length) return 'superseded';
      return grantUnlessHeld(requestSchedule(connection, schedule, 'AdminAssign'));
    },
  },
};

const mayBeLeaving = (removedAt: string) => Date.now() - Date.parse(removedAt) < LONGEST_REMOVAL;
const isSameTerm = (a: PimSchedule, b: PimSchedule) => a.startDateTime === b.startDateTime;

/** Undefined when Azure cannot be asked. */
async function findSchedules(azure: AzureReader, schedule: PimSchedule): Promise<PimSchedule[] | undefined> {
  const listed = valueOf(await azure.schedules(schedule.family, schedule.scope));
  return listed?.filter((other) => sameGrant(other, schedule) && other.memberType === 'Direct');
}

function toCommand(schedule: PimSchedule, type: PimRequestType): Command {
  const { path, body } = toPimRequest(schedule, type);
  return ['az', 'rest', '--method', 'put', '--url', path, '--body', JSON.stringify(body)];
}
