import { readFileSync } from 'node:fs';
import { parseReview, toPage } from '../journal/review.js';
import type { ReviewPage } from '../journal/record.js';
import { printReview } from '../report/review.js';
import { Page } from '../report/text.js';
import { messageOf, UserError } from '../support/errors.js';
import { readPlanArchive } from '../terraform/plan-archive.js';

/** The repairs that a plan file lists; undefined when it has no list. */
export function readReviewPage(path: string): ReviewPage | undefined {
  try {
    const { review } = readPlanArchive(readFileSync(path));
    return review === undefined ? undefined : toPage(parseReview(review), path);
  } catch (error) {
    throw new UserError(`The plan ${path} cannot be read: ${messageOf(error)}.`);
  }
}

/** On stderr, so that stdout stays terraform's. */
export function showReview(path: string, wantsColour: boolean): void {
  const page = new Page(process.stderr, wantsColour);
  try {
    const review = readReviewPage(path);
    if (review) printReview(page, review, { withEvidence: true });
  } catch (error) {
    page.heading(messageOf(error), 'red');
  }
}
