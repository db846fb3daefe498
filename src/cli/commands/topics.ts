// What `tf heal explain ID` prints: the manual's page for a stop code, a playbook or a diagnosis.
import { listDiagnoses } from '../../../diagnoses/index.js';
import { listPlaybooks } from '../../../playbooks/index.js';
import type { Settings } from '../../engine/ports/settings.js';
import type { Playbook } from '../../playbook-api/playbook.js';
import { printManualPage } from '../../report/manual-page.js';
import { inert, Page } from '../../report/text.js';
import { readManualPage } from '../../support/manual.js';
import { nearestTo } from '../../support/nearest.js';
import { STOP_CODES } from '../../support/stop.js';
import { printJson } from './context.js';

const KINDS = {
  stop: { name: 'stop code', folder: 'stops' },
  playbook: { name: 'playbook', folder: 'playbooks' },
  diagnosis: { name: 'diagnosis', folder: 'diagnoses' },
};

interface Topic {
  kind: keyof typeof KINDS;
  id: string;
  markdown: string;
}

/** The pages with this id, or that list it as an error to look for. `state-not-saved` is a stop code and a playbook. */
export function findTopics(settings: Settings, name: string): Topic[] {
  const listsError = (markdown: string) => /^\*\*Look for:\*\*.*/m.exec(markdown)?.[0].includes(`\`${name}\``);
  return listTopics(settings).filter(({ id, markdown }) => id === name || listsError(markdown));
}

export function suggestId(settings: Settings, name: string): string | undefined {
  const ids = listTopics(settings).map(({ id }) => id);
  return nearestTo(name, ids)[0];
}

export function printTopics(topics: readonly Topic[], { json }: { json: boolean }): number {
  if (json) {
    printJson({ schema: 1, pages: topics });
    return 0;
  }
  const page = new Page(process.stdout);
  for (const [index, { kind, markdown }] of topics.entries()) {
    if (index) page.blank();
    printManualPage(page, markdown, { kind: KINDS[kind].name, folder: `docs/${KINDS[kind].folder}` });
  }
  return 0;
}

function listTopics({ ownPlaybooks, retryRules, ownDiagnoses }: Settings): Topic[] {
  const fromManual = (kind: Topic['kind'], ids: string[]) =>
    ids.map((id) => ({ kind, id, markdown: readManualPage(`${KINDS[kind].folder}/${id}.md`) }));
  const idsOf = (some: { id: string }[]) => some.map(({ id }) => id);
  return [
    ...fromManual('stop', Object.keys(STOP_CODES)),
    ...fromManual('playbook', idsOf(listPlaybooks())),
    ...fromManual('diagnosis', idsOf(listDiagnoses())),
    ...[...ownPlaybooks, ...retryRules].map((one) => describeOwn('playbook', one)),
    ...ownDiagnoses.map((one) => describeOwn('diagnosis', one)),
  ];
}

type Declared = Pick<Playbook, 'id' | 'title' | 'permissions'> & Partial<Pick<Playbook, 'remedy' | 'lastingFix'>>;

/** A team's own playbook or diagnosis has no page, so this makes one from what it declares. */
function describeOwn(kind: Topic['kind'], { id, title, remedy, permissions, lastingFix }: Declared): Topic {
  const section = (heading: string, text?: string) => (text ? [`## ${heading}`, escape(text)] : []);
  const parts = [
    ...[`# ${id}`, escape(title), 'It comes from your settings file, and is not part of tf.'],
    ...section('The repair', remedy),
    ...section('Permissions', permissions.join(', ')),
    ...section('The lasting fix', lastingFix),
  ];
  return { kind, id, markdown: `${parts.join('\n\n')}\n` };
}

/** Markdown that reads as this very text. */
const escape = (text: string): string => inert(text).replace(/[\\`*_~[\]<>&#:.@]/g, '\\$&');
