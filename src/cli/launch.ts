import type { Settings } from '../engine/ports/settings.js';
import type { RunStart } from '../journal/new-record.js';
import type { UserCommand } from '../terraform/user-command.js';

/** What the launcher knows, and hands to the code that it loads later. */
export interface Launch extends UserCommand {
  settings: Settings;
  /** tf stands in for setup-terraform's wrapper, and so must see all of terraform's output. */
  replacesWrapper?: boolean;
  /** Set once the run's start has been reported. */
  start?: RunStart;
}
