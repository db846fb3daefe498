import { CONFIGURATIONS } from './configurations.js';
import { WAYS } from './faults.js';

const MODES = ['safe', 'auto'];
const APPROVALS = ['saved-plan', 'auto-approve'];

export const CHANGES = Object.entries(CONFIGURATIONS).flatMap(([configuration, { changes }]) =>
  changes.map((change) => ({ configuration, change })),
);

/**
 * The cases of a clean run: each write, in each way, under both modes. The two modes take turns with the two kinds of
 * approval, unless `everyApproval` asks for both under each.
 */
export function listCases({ configuration, change, writes }, { everyApproval = false } = {}) {
  const offset = CHANGES.findIndex((one) => one.configuration === configuration && one.change === change);
  return writes.flatMap(({ isPolled }, index) =>
    WAYS.filter((way) => isPolled || way !== 'poll-fails').flatMap((way, wayIndex) =>
      MODES.flatMap((mode, modeIndex) =>
        (everyApproval ? APPROVALS : [APPROVALS[(offset + index + wayIndex + modeIndex) % 2]]).map((approval) => ({
          ...{ configuration, change, write: index + 1, way, mode, approval },
        })),
      ),
    ),
  );
}

/** Such as `web-app/update/1/refused/safe/saved-plan`. A change has only the first two parts. */
export const nameOf = ({ configuration, change, write, way, mode, approval }) =>
  [configuration, change, write, way, mode, approval].filter(Boolean).join('/');

/** Whether the parts that both have are the same. In a pattern, `*` stands for any one part. */
export function matches(pattern, one) {
  const parts = nameOf(one).split('/');
  return pattern.split('/').every((wanted, index) => index >= parts.length || ['*', parts[index]].includes(wanted));
}
