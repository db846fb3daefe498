import churn from '../../playbooks/role-assignment-churn.js';
import { readOutput } from '../errors/read.js';
import { abridge, Page } from '../report/text.js';
import type { Execution } from '../terraform/run.js';
import { chooseAside } from './aside.js';
import type { Launch } from './launch.js';

/** Churn is no error, so after the apply a note is all that tf can offer. */
export function noteChurn(launch: Launch, run: Execution): void {
  const { settings, line } = launch;
  // With no delayed read in the plan, the principal came from something that really is new.
  if (settings.deny.includes(churn.id) || !run.stdout.includes('will be read during apply')) return;
  const replaced = readOutput(run.stdout.text()).filter((diagnostic) => churn.recognise?.(diagnostic));
  if (replaced.length === 0) return;
  const page = new Page(chooseAside(launch), !line.args.includes('-no-color'));
  page.blank();
  page.heading(
    'These were replaced, with a gap in access, because principal_id was not known until apply',
    'yellow',
    churn.id,
  );
  page.items(
    abridge(
      replaced.map(({ address }) => address ?? ''),
      5,
    ),
  );
  page.field('Next', [
    '`tf heal fix` looks for the lasting fix. Until then, `tf apply --heal-preflight` avoids the replacement.',
  ]);
}
