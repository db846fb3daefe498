import { digestOf } from '../../journal/new-record.js';
import { parseReview, type Review } from '../../journal/review.js';
import { codeOf, messageOf } from '../../support/errors.js';
import { PLAN_AGAIN, Stop } from '../../support/stop.js';
import { compareOrigins } from '../../terraform/origin.js';
import type { SavedPlan } from '../../terraform/saved-plan.js';
import type { Uses } from '../parts.js';

const NEEDS_REVIEWED = 'was made against a copy of state that has its repairs, so only TF_HEAL=reviewed applies it';

/** The plan file that the user asked to apply, and the repairs that were reviewed with it. */
export class PlanFile {
  #review: Review | undefined;

  constructor(private readonly uses: Uses<'invocation' | 'settings' | 'directory' | 'views'>) {}

  /** Undefined in any mode but `reviewed`, and until the file is open. */
  get review(): Review | undefined {
    return this.#review;
  }

  /** One that was made against a copy comes back as a plan for the real state, which bounds others and is not applied. */
  async open(): Promise<SavedPlan> {
    const { settings, directory } = this.uses;
    const { saved, review } = await this.#read();
    const { archive } = saved;
    if (!review?.isAgainstCopy) {
      // Terraform applies a plan file to the state that the file names. Everything else goes by the directory.
      this.#requireSame(compareOrigins(archive.origin, directory.origin));
      if (!review || settings.mode !== 'reviewed') return saved;
      const { lineage, serial } = archive.state;
      const isOwn = review.state.serial === serial && review.state.lineage === lineage;
      if (!isOwn) throw this.#unusable('holds a list of repairs that was made for another plan');
    }
    if (settings.mode !== 'reviewed') throw this.#needsReviewed();
    if (review.state.workspace !== directory.origin.workspace) this.#requireSame('workspace');
    if (review.state.backend !== digestOf(directory.origin)) this.#requireSame('backend');
    this.#review = review;
    if (!review.isAgainstCopy) return saved;
    const real = { ...archive, origin: directory.origin, state: archive.state.toCopy(review.state) };
    return { ...saved, archive: real, request: { stateCopy: archive.state } };
  }

  /** Terraform's own refusal of such a plan speaks of lineages. */
  requireRightMode(): void {
    const { settings, directory } = this.uses;
    if (settings.mode === 'reviewed' || !this.#parse(directory.readPlanArchive()?.review)?.isAgainstCopy) return;
    throw this.#needsReviewed();
  }

  requireUnchanged(): void {
    if (this.uses.directory.isPlanFileOverwritten()) throw this.#unusable('was overwritten during this run');
  }

  async #read(): Promise<{ saved: SavedPlan; review: Review | undefined }> {
    try {
      this.requireUnchanged();
      const saved = await this.uses.views.openPlanFile();
      return { saved, review: this.#parse(saved.archive.review) };
    } catch (error) {
      if (error instanceof Stop) throw error;
      throw this.#unusable(
        `cannot be read: ${codeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error)}`,
      );
    }
  }

  /** In any other mode the list grants nothing, so it need not be sound. */
  #parse(entry: string | undefined): Review | undefined {
    try {
      return entry === undefined ? undefined : parseReview(entry);
    } catch (error) {
      if (this.uses.settings.mode === 'reviewed') throw error;
      return undefined;
    }
  }

  #requireSame(differing: 'workspace' | 'backend' | undefined): void {
    if (!differing) return;
    throw new Stop({
      code: 'other-state',
      reason: `The plan ${this.uses.invocation.planFile} is for another ${differing} than this directory is set up for.`,
      next: `Run \`init\` for the plan's ${differing}, plan again, have that plan reviewed, and apply it.`,
    });
  }

  #needsReviewed(): Stop {
    return this.#unusable(NEEDS_REVIEWED, 'Apply it with --heal=reviewed.');
  }

  #unusable(why: string, next = PLAN_AGAIN): Stop {
    return new Stop({ code: 'plan-unusable', reason: `The plan ${this.uses.invocation.planFile} ${why}.`, next });
  }
}
