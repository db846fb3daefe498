import type { Dialect } from './dialect.js';

/** azuread 2.x (`with OData error: Code: message`), Graph's own codes wherever they stand, and Entra's numbered errors. */
export const graph: Dialect = {
  codes: [
    /\bOData error: (\w+)/g,
    /\b((?:Request|Authorization|Authentication|Directory)_[A-Z][A-Za-z]{3,60})\b/g,
    /\b(AADSTS\d+)/g,
  ],
  statuses: [],
  openings: [/\bOData error: /],
};
