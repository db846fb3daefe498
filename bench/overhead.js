import { readFileSync } from 'node:fs';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { TF } from '../test/support/bed.js';
import { tool } from '../scripts/tools.js';
import { inMs, must, race, report, withBed } from './measure.js';

// Node reads extra certificates as it starts, which would flatter every ratio here.
const env = { NODE_EXTRA_CA_CERTS: undefined, TG_TF_PATH: 'terraform' };

export const overhead = () =>
  withBed(async (bed) => {
    bed.write({ 'main.tf': 'resource "terraform_data" "a" {}\n', 'terragrunt.hcl': '' });
    await bed.arrange(['apply', '-auto-approve']);
    const run =
      (program, ...args) =>
      async () =>
        must(await bed.spawn(program, args, { env }).finished);
    for (const command of ['version', 'plan']) {
      const contenders = {
        node: run('node', '-e', ''),
        terraform: run(bed.binary, command),
        tf: run(TF, command),
        terragrunt: run(tool('terragrunt'), 'run', '--', command),
      };
      const times = await race(contenders, 41);
      const added = times.tf - times.terraform;
      report(`added to ${command}, over a Node start`, added / times.node, 1.4, inMs(times));
      report(
        `added to ${command}, over what Terragrunt adds`,
        added / (times.terragrunt - times.terraform),
        0.4,
        `${Math.round(added)} ms added`,
      );
    }
  });

export const relay = () =>
  withBed(async (bed) => {
    const error = 'Error: unexpected status 429 with error: TooManyRequests: Slow down.';
    bed.write({
      chunk: 'azurerm_subnet.example: Still creating... [10s elapsed] and so on, and so on.\n'.repeat(
        2 ** 30 / 78 / 64,
      ),
    });
    bed.write(
      {
        '../bin/loud': `#!/bin/sh\ntest "$1" = apply || exec terraform "$@"\ncat ${'chunk '.repeat(64)}\ncat /proc/$PPID/status > status\necho "${error}" >&2\nexit 1\n`,
      },
      0o755,
    );
    const child = spawn('sh', ['-c', 'tf apply -auto-approve --heal=dry-run 2> errors | cat > /dev/null'], {
      cwd: bed.directory,
      env: { ...bed.env, ...env, TF_HEAL_BINARY: 'loud' },
      stdio: 'ignore',
    });
    await once(child, 'exit');
    if (!bed.read('errors').includes('[throttled]')) throw new Error('The error at the end was not found');
    report(
      'peak memory while relaying 1 GB, MB',
      /VmHWM:\s+(\d+)/.exec(readFileSync(bed.path('status'), 'utf8'))[1] / 1024,
      120,
      'the error at the end was found',
    );
  });
