import { expect } from 'vitest';
import { exited } from '../support/e2e.js';
import { data, provisioner } from '../support/stacks.js';
import { compareEnds } from '../sweep/compare.js';
import { installAz } from './az.js';
import { Pipeline, PLAN_FILE, VARIABLE_FILE } from './pipeline.js';
import { readWays } from './reader.js';
import { SCRIPT_LOG, Site } from './site.js';

/** Brings tf to the scenario's stop, follows each way on that it prints, and compares their ends with that of the heal. */
export async function play(bed, scenario) {
  const { playbook, stopsAt = 'apply', workspace } = scenario;
  const { fail, heal = () => [`--heal-allow=${playbook}`], backend } = await arrange(bed, scenario);
  const [site, pipeline] = [new Site(bed, { backend, workspace }), new Pipeline(bed, scenario)];
  const planFiles = stopsAt === 'plan' ? [] : [bed.path(PLAN_FILE)];
  if (planFiles.length) await pipeline.run('plan');
  const { holdings: before } = await site.takeStock();
  const start = await site.save(planFiles);

  let first;
  const runIntoFault = async (stage, chooseFlags) => {
    first = undefined;
    await fail?.(() => first?.output.stderr ?? '');
    first = pipeline.start(stage, await chooseFlags?.(), chooseFlags && '--heal=dry-run');
    return first.finished;
  };
  const stopped = exited(await runIntoFault(stopsAt), stopsAt === 'check' ? 2 : 1);
  const printed = stopsAt === 'check' ? stopped.stdout : stopped.stderr;
  expect([printed, bed.azure.writes('tf')]).toEqual([expect.stringContaining(`[${playbook}]`), []]);
  const ways = readWays(printed);
  expect(Object.keys(ways).sort(), printed).toEqual(scenario.ways ?? ['byHand', 'next']);
  const stop = await site.save(Object.values(ways).flatMap((way) => pipeline.listFilesFor(way)));

  const ends = {};
  for (const [name, way] of Object.entries(ways)) {
    await site.restore(stop, pipeline.listFilesFor(way));
    await pipeline.follow(way);
    ends[name] = await site.takeStock();
  }
  // One plan speaks for every way, since they must all end in the same state and the same Azure.
  if (!scenario.neverSettles) exited(await pipeline.plan(['-detailed-exitcode']), 0);

  await site.restore(start, planFiles);
  exited(await runIntoFault(scenario.healsAt ?? (stopsAt === 'plan' ? 'unreviewed' : 'apply'), heal), 0);
  const { holdings: healed, ...wanted } = await site.takeStock();
  expect(wanted).toMatchObject({ failed: [], lock: undefined, scripts: expect.arrayContaining(['rest of prod']) });
  for (const [name, { holdings, ...rest }] of Object.entries(ends)) {
    const differences = compareEnds({ after: holdings }, { before, after: healed });
    expect({ differences, ...rest }, `The way ${name} of:\n${printed}`).toEqual({ differences: [], ...wanted });
  }
  expect([bed.azure.crashes, bed.azure.requests.filter(({ isUnsimulated }) => isUnsimulated)]).toEqual([[], []]);
}

/** Adds to every scenario a variable with no default, and a script that waits for the resource that fails. */
async function arrange(bed, { arrange: arrangeOwn, workspace }) {
  bed.write({ [SCRIPT_LOG]: '' });
  // For speed: the provider polls without its pause of 10 s, and terraform makes no key to talk to it.
  Object.assign(bed.env, { GO_AZURE_SDK_SKIP_POLLING_DELAY: 'true', TF_DISABLE_PLUGIN_TLS: '1' });
  bed.env.TF_WORKSPACE = workspace;
  const own = await arrangeOwn(bed);
  delete bed.env.TF_WORKSPACE;
  const script = provisioner(`echo rest of \${var.stage} >> ${SCRIPT_LOG}`);
  bed.write({
    'rest.tf': `variable "stage" {}\n${data('rest', `depends_on = [${own.address ?? ''}]\n${script}`)}`,
    [VARIABLE_FILE]: 'stage = "prod"\n',
  });
  installAz(bed, own.backend);
  return own;
}
