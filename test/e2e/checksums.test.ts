import { expect } from 'vitest';
import { APPLY, exited, test } from '../support/e2e.js';
import { flaky, hook } from '../support/stacks.js';

const LOCK = '.terraform.lock.hcl';
const withWrongChecksum = (lock) => lock.replace('\n}', `\n  hashes = ["h1:${'A'.repeat(43)}="]\n}`);

test.for(['terraform', 'terraform-1.5', 'tofu'])(
  "on %s, tf's state commands do not checksum the providers, and its plans and applies do",
  async (binary, { startBed }) => {
    const bed = await startBed({ binary });
    bed.configure('');
    flaky(bed, 'terraform {\n backend "local" { workspace_dir = "../states" }\n}\n');
    const lock = bed.read(LOCK);
    await bed.arrange(['init']);
    await bed.arrange(['workspace', 'new', 'live']);
    bed.write({ [LOCK]: lock, 'wrong.lock': withWrongChecksum(lock) });
    // Each state command meets a lock file that it would refuse, if it looked.
    const env = hook(
      bed,
      `echo "$1 \${TF_REATTACH_PROVIDERS:+skips}" >> ../commands
if [ "$1" = state ]; then mv ${LOCK} right.lock; cat wrong.lock > ${LOCK}; "$REAL" "$@"; code=$?; mv right.lock ${LOCK}; exit $code; fi`,
    );
    expect(exited(await bed.spawn('hooked', ['state', 'pull']).finished, 1).stderr).toContain('checksums');
    bed.write({ '../commands': '' });

    expect(exited(await bed.tf(APPLY, { env }), 0).stderr).toContain('Healed');
    expect(new Set(bed.read('../commands').trimEnd().split('\n'))).toEqual(
      new Set(['apply ', 'state skips', 'plan ', 'show ']),
    );
    expect(Object.keys(bed.state('../states/live/terraform.tfstate'))).toEqual(['terraform_data.flaky']);
  },
);
