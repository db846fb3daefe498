import { readFileSync, statSync } from 'node:fs';

/** The entry of a plan file's zip that holds the repairs for review. Terraform ignores it. */
export const REVIEW_ENTRY = 'tf-heal-review.json';

/** A zip holds its entries' names as they are, so this needs no unpacking. */
export function mayHoldReview(path: string): boolean {
  try {
    // Terraform has emptied a pipe, and to open a named one again would wait for ever.
    return statSync(path).isFile() && readFileSync(path).includes(REVIEW_ENTRY);
  } catch {
    return false;
  }
}
