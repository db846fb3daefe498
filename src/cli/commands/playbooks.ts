import { listPlaybooks } from '../../../playbooks/index.js';
import { Page } from '../../report/text.js';
import { type Context, printJson } from './context.js';

export function showPlaybooks({ settings }: Context, { json = false }): number {
  const playbooks = listPlaybooks(settings.ownPlaybooks, settings.retryRules).map((playbook) => {
    const { id, title, permissions, lastingFix, options = {} } = playbook;
    return {
      id,
      title,
      foresees: 'foresee' in playbook,
      denied: settings.deny.includes(id),
      permissions,
      options,
      lastingFix,
    };
  });
  if (json) {
    printJson({ schema: 1, playbooks });
    return 0;
  }
  const page = new Page(process.stdout);
  const width = Math.max(...playbooks.map(({ id }) => id.length)) + 2;
  for (const { id, title, foresees, denied } of playbooks) {
    page.line(`${id.padEnd(width)}${title}${foresees ? ' *' : ''}${denied ? ' (denied)' : ''}`);
  }
  page.blank();
  page.line('* also found before the apply, by `tf heal check` and --heal-preflight');
  return 0;
}
