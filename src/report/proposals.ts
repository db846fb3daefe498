import type { Actor, RepairProposal } from '../engine/ports/ui-events.js';
import { groupBy, unique } from '../support/values.js';
import { describeLost, describeWhere, titleOf } from './ownership.js';
import type { Page } from './text.js';

/** What is wrong, what tf will do, and what happens if that fails. No list is cut short, since a yes covers all of it. */
export function printProposals(page: Page, proposals: readonly RepairProposal[], actors: readonly Actor[]): void {
  for (const group of groupBy(proposals, ({ playbook, ownership }) => `${playbook} ${ownership?.owner}`).values()) {
    const all = (pick: (proposal: RepairProposal) => string | string[] | null | undefined) =>
      unique(group.flatMap((proposal) => pick(proposal) ?? [])).map((text) => page.shorten(text));
    page.blank();
    page.heading(titleOf(group[0] as RepairProposal), 'yellow');
    // What holds for all of many objects is said once.
    const whose = group.length > 1 && all(({ ownership }) => ownership?.summary ?? '');
    const shared = whose && whose.length === 1 ? whose[0] : undefined;
    page.field(
      'Where',
      all((one) => {
        if (one.ownership && !shared) return describeWhere(one);
        return one.brief || !isNamedIn(one.steps, one.address) ? one.address : [];
      }),
    );
    page.field('Whose', [shared]);
    page.field(
      'Evidence',
      all(({ isPersonsCall, evidence }) => (isPersonsCall ? evidence : [])),
    );
    page.field(
      'Repair',
      all(({ brief, steps }) => brief ?? steps),
    );
    page.field('Lost', all(describeLost));
    page.field(
      'Note',
      all(({ brief, reason }) => (brief ? [] : reason)),
    );
    page.field(
      'On failure',
      all(({ onFailure }) => onFailure),
    );
  }
  page.field('As', describeActors(actors.filter(({ isCertain }) => !isCertain)));
}

/** All of it, with whole ids. */
export function printDetails(page: Page, proposals: readonly RepairProposal[], actors: readonly Actor[]): void {
  for (const { address, title, playbook, cause, evidence, ownership, steps, undo } of proposals) {
    page.blank();
    page.heading(address ?? title, 'cyan', playbook);
    page.field('Cause', [cause]);
    page.field('Evidence', [...evidence, ownership?.summary]);
    page.field('Change', steps);
    page.commands('Undo', undo);
  }
  page.field('As', describeActors(actors));
}

const isNamedIn = (steps: readonly string[], address: string | null) =>
  steps.some((step) => step.split(/[\s,]+/).includes(address ?? ''));

const describeActors = (actors: readonly Actor[]): string[] =>
  unique(
    actors.map(({ description, isCertain }) =>
      isCertain ? description : `${description}, which may not be the identity that the provider block signs in as`,
    ),
  );
