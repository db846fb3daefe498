const HEADINGS = [
  '\\w+ used the selected providers',
  '\\w+ will perform the following actions',
  'Note: (?:\\x1b\\[\\d+m)*Objects have changed outside',
  'No changes\\.',
  'Changes to Outputs:',
].join('|');
const JSON_TYPES = 'resource_drift|planned_change|change_summary';
const PLAN_START = new RegExp(`^(?:(?:\\x1b\\[\\d+m|\\r?\\n)*(?:${HEADINGS})|\\{.*"type":"(?:${JSON_TYPES})")`, 'm');

/**
 * Under `reviewed`, tf may replace the plan that the user's command saves, and the log is to show only the plan in the
 * file. So terraform's prompts and progress lines are printed as they come, and its plan waits here.
 */
export class HeldPlan {
  readonly #chunks: Buffer[] = [];
  #isOver = false;

  /** Takes a chunk of stdout, and returns the part of it to print now. */
  sift(chunk: Buffer): Buffer {
    if (this.#isOver) return chunk;
    const start = this.#chunks.length ? 0 : chunk.toString('latin1').search(PLAN_START);
    if (start === -1) return chunk;
    this.#chunks.push(chunk.subarray(start));
    return chunk.subarray(0, start);
  }

  /** Prints the plan, unless it has been printed or dropped. */
  release(): void {
    if (this.#chunks.length) process.stdout.write(Buffer.concat(this.#chunks));
    this.drop();
  }

  drop(): void {
    this.#chunks.length = 0;
    this.#isOver = true;
  }
}
