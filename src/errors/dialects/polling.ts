import { COMPOUND, type Dialect } from './dialect.js';

/**
 * A long-running operation that failed, so there is no HTTP status. `Status` is the operation's, unless the
 * SDK has put Azure's code there and left `Code` empty.
 */
export const polling: Dialect = {
  codes: [
    /\bStatus: "(?!(?:Failed|Cancell?ed|Succeeded|InProgress|Running|Accepted)")([\w .-]{1,80})(?:"|$)/g,
    // `internal-error` is the SDK's own, for a body that it could not read. Azure's code is in that body.
    /\bCode: "(?!internal-error")([\w .-]{1,80})(?:"|$)/g,
    // A service that passes on the error of another: `Error Code: SubnetIsFull.`
    new RegExp(String.raw`\b(?:Error ?)?[Cc]ode ?: '?(${COMPOUND})`, 'g'),
  ],
  statuses: [],
  openings: [/the Azure API returned the following error/, /\b(?:Status|Code): "/],
};
