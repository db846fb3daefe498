/** How one SDK words an Azure error. In each pattern the first group is the value. */
export interface Dialect {
  codes: RegExp[];
  statuses: RegExp[];
  /** Where the provider's own words end, and Azure's answer begins. */
  openings: RegExp[];
}

/** Two or more words run together, which is a code even with no mark after it. */
export const COMPOUND = String.raw`[A-Z][A-Za-z\d]{0,40}[a-z\d_][A-Z]\w{1,80}`;
