import { test } from '../support/e2e.js';
import { expectReviewedImport } from '../support/shared-cases.js';

test('on terraform, an import into an empty state is shown to the reviewer, and only tf applies it', ({ bed }) =>
  expectReviewedImport(bed));
