import { useHttpBackend } from '../test/support/backend.js';
import { TF } from '../test/support/bed.js';
import { refuseWrites } from '../test/support/faults.js';
import { arrangeScenario, SCENARIOS } from '../test/support/scenarios.js';
import { assignment, connector, expireEligibilities, hurry, logRuns } from '../test/support/stacks.js';
import { tool } from '../scripts/tools.js';
import { lockWithChecksums, median, must, report, time, withBed } from './measure.js';

const APPLY = ['apply', '-auto-approve'];
const RETRY_EVERYTHING =
  'errors {\n retry "all" {\n retryable_errors = [".*"]\n max_attempts = 3\n sleep_interval_sec = 1\n }\n}\n';

/** Each case sets a bed up to fail, and gives the known fix and tf's rightful writes. */
const CASES = {
  ...Object.fromEntries(Object.keys(SCENARIOS).map((id) => [id, (bed) => arrangeScenario(bed, id)])),
  async 'pim-orphaned'(bed) {
    await expireEligibilities(bed);
    return {
      fix: [['state', 'rm', ...['p0', 'p1'].map((key) => `azurerm_pim_eligible_role_assignment.team["${key}"]`)]],
    };
  },
  async 'state-locked'(bed) {
    bed.configure(connector('app'));
    const backend = await useHttpBackend(bed);
    backend.lock = JSON.stringify({ ID: 'other' });
    backend.releasesOnRefusal = true;
    return {};
  },
};

const binaryOf = (bed) => bed.env.TF_HEAL_BINARY ?? bed.binary;

/** The failing run, and then what somebody would do who knew the fix: with no check, no plan, and no wait. */
async function byScript(bed, { fix = [], fixAzure, isDone = () => true }) {
  const terraform = (args) => bed.spawn(binaryOf(bed), args).finished;
  const { code } = await terraform(APPLY);
  await fixAzure?.();
  for (const args of fix) must(await terraform(args));
  must(await terraform(APPLY));
  if (!isDone()) throw new Error('The known fix did not fix it');
  return code;
}

/** The most commands that may load providers after the failure. */
const MOST_LOADS = { throttled: 3, 'managed-app-role-exists': 5 };

/**
 * `against` is another build's `bin/tf.cjs`, which then plays each case too. With `withoutSha`, Go does without the
 * processor's SHA instructions, as on an older agent.
 */
export async function healing({ against, withoutSha }) {
  const rows = [];
  for (const [id, arrange] of Object.entries(CASES)) {
    const inBed = (work) =>
      withBed(async (bed) => {
        const scenario = await arrange(bed);
        await lockWithChecksums(bed);
        if (withoutSha) bed.env.GODEBUG = 'cpu.sha=off';
        return work(bed, scenario);
      });
    const script = await inBed((bed, scenario) => time(() => byScript(bed, scenario)));
    const own = await inBed((bed, scenario) => byTf(bed, scenario, id, TF));
    const other = against && (await inBed((bed, scenario) => byTf(bed, scenario, id, against)));
    const terragrunt = !withoutSha && (await inBed((bed, scenario) => byTerragrunt(bed, scenario, id)));
    const withNoFlag = await inBed((bed, scenario) => healsWithNoFlag(bed, scenario, id));
    rows.push({ id, script, own, other, terragrunt, withNoFlag });
    const describe = ({ ms, runs }) => `${(ms / script.ms).toFixed(2)} (${inSeconds(ms)}); ${runs.join(', ')}`;
    console.log(`       ${id}: ${describe(own)}; script ${inSeconds(script.ms)}`);
    if (other) console.log(`         the other build: ${describe(other)}${other.isHealed ? '' : '; NOT HEALED'}`);
    console.log(`         with no flag: ${withNoFlag ? 'healed' : 'not healed'}`);
    if (!withoutSha) console.log(`         Terragrunt: ${terragrunt ? 'healed' : 'not healed'}`);
  }

  const count = (test) => rows.filter(test).length;
  const others = `terraform ${count(({ script }) => script.result === 0)}, Terragrunt ${withoutSha ? 'not run' : count((row) => row.terragrunt)}`;
  report(
    'failures that tf did not heal, with --heal-allow',
    count(({ own }) => !own.isHealed),
    0,
    `of ${rows.length}; healed by tf with no flag ${count((row) => row.withNoFlag)}, ${others}`,
  );
  report(
    'wrong writes',
    rows.flatMap(({ own }) => own.wrongWrites).length,
    0,
    "tf's writes to Azure beyond the known fix",
  );
  for (const { id, own } of rows.filter((row) => row.id in MOST_LOADS))
    report(
      `commands that load providers, ${id}`,
      own.runs.filter((run) => run.endsWith('*')).length,
      MOST_LOADS[id],
      'marked * above',
    );
  const ratios = rows.map(({ own, script }) => own.ms / script.ms);
  report('time to green, median', median(ratios), 1.6, 'over the failing run and the known fix');
  report('time to green, worst', Math.max(...ratios), 2.5, 'likewise');
  if (against)
    report(
      'time to green, over the other build',
      median(rows.map(({ own, other }) => own.ms / other.ms)),
      0.8,
      'median',
    );
}

async function byTf(bed, scenario, id, program) {
  hurry(bed, id);
  const listRuns = logLoads(bed);
  const { ms, result } = await time(() => bed.spawn(program, [...APPLY, `--heal-allow=${id},already-exists`]).finished);
  return {
    ms,
    runs: listRuns().slice(1),
    isHealed: result.code === 0 && (scenario.isDone?.() ?? true),
    wrongWrites: bed.azure.writes('tf').filter((write) => !scenario.writes?.().includes(write)),
  };
}

/** As in a pipeline that has only changed `terraform` to `tf`. */
async function healsWithNoFlag(bed, scenario, id) {
  hurry(bed, id);
  const { code } = await bed.tf(APPLY);
  return code === 0 && (scenario.isDone?.() ?? true);
}

async function byTerragrunt(bed, scenario, id) {
  // Terragrunt works in a copy of the directory, so the state is named.
  const state = id === 'state-locked' ? [] : [`-state=${bed.path('terraform.tfstate')}`];
  bed.write({ 'terragrunt.hcl': RETRY_EVERYTHING });
  const env = { TG_TF_PATH: binaryOf(bed) };
  const { code } = await bed.spawn(tool('terragrunt'), ['run', '--', ...APPLY, ...state], { env }).finished;
  return code === 0 && (scenario.isDone?.() ?? true);
}

/** Lists each terraform command, with a `*` if it read over 100 MB. Only the provider is that large. Linux only. */
function logLoads(bed) {
  const script = `#!/bin/sh
"${binaryOf(bed)}" "$@"; code=$?
case "$1" in -chdir=*) shift;; esac; case "$1" in state) shift;; esac
read -r _ bytes < /proc/$$/io; echo "$1 $bytes" >> "${bed.root}/loads"; exit $code`;
  bed.write({ '../bin/logged': script }, 0o755);
  bed.env.TF_HEAL_BINARY = 'logged';
  const toName = ([name, bytes]) => `${name}${bytes > 100 * 2 ** 20 ? '*' : ''}`;
  return () =>
    bed
      .read('../loads')
      .trim()
      .split('\n')
      .map((line) => toName(line.split(' ')));
}

const inSeconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

export const polling = () =>
  withBed(async (bed) => {
    const network = bed.azure.addResource(`${bed.azure.group}/providers/Microsoft.Network/virtualNetworks/hub`, {
      properties: { provisioningState: 'Updating' },
    });
    bed.configure(connector('app'));
    refuseWrites(bed, /app$/, [
      409,
      'AnotherOperationInProgress',
      `Another operation on ${network.id} is in progress.`,
    ]);
    // The worst moment to become ready is just after a poll.
    let [polls, readyAt] = [0, 0];
    bed.azure.intercept({ by: 'tf', path: /hub$/ }, (request, proceed) => {
      const reply = structuredClone(proceed());
      if (++polls === 6) [network.properties.provisioningState, readyAt] = ['Succeeded', Date.now()];
      return reply;
    });
    const { child, output, finished } = bed.spawn('tf', APPLY);
    let appliedAt;
    child.stderr.on('data', () => (appliedAt ??= output.stderr.includes('Attempt 2') ? Date.now() : undefined));
    must(await finished);
    report('seconds from readiness to the re-apply', (appliedAt - readyAt) / 1000, 5, 'its plan and check included');
  });

export async function scale() {
  const arrangements = {
    'pim-orphaned': (bed, count) => expireEligibilities(bed, { count, expired: count }),
    'role-assignment-exists'(bed, count) {
      const principals = Array.from({ length: count }, () => bed.azure.addAssignment().principalId);
      bed.configure(assignment(bed, 'many', 'each.key', `for_each = toset(${JSON.stringify(principals)})`));
    },
  };
  for (const [id, arrange] of Object.entries(arrangements)) {
    const heal = (count) =>
      withBed(async (bed) => {
        bed.azure.pageSize = 1000;
        await arrange(bed, count);
        const runs = logRuns(bed);
        const { ms } = await time(async () => must(await bed.tf([...APPLY, `--heal-allow=${id}`])));
        return { runs: runs().length, rounds: bed.journal()[0].attempts - 1, seconds: Math.round(ms / 1000) };
      });
    const [few, many] = [await heal(5), await heal(500)];
    report(
      `terraform runs for 500 of ${id}, over those for 5`,
      many.runs / few.runs,
      1,
      `5: ${JSON.stringify(few)}, 500: ${JSON.stringify(many)}`,
    );
  }
}
