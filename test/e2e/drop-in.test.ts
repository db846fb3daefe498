// The comparison with terraform is in test/smoke.
import { COMMANDS, compareCommands } from '../support/drop-in.js';
import { test } from '../support/e2e.js';

test(`gives what tofu gives for ${COMMANDS.length} ordinary commands`, ({ startBed }) =>
  compareCommands(startBed, 'tofu'));
