import type { Dialect } from './dialect.js';

/** A JSON or XML body quoted by any SDK. Bodies are often cut short, so they are searched rather than parsed. */
export const responseBody: Dialect = {
  codes: [/"(?:sub|error_?)?code" ?: ?"([\w .-]{1,80})(?:"|$)/gi, /<Code>(\w+)(?:<|$)/g],
  statuses: [],
  openings: [/"(?:[Cc]ode|[Mm]essage)" ?: ?"/, /<Code>/],
};
