import { expect } from 'vitest';
import { failure } from '../azure-simulator/index.js';
import { providerBlock } from '../support/bed.js';
import { APPLY, applyWith, exited, requireCleanPlan, test } from '../support/e2e.js';
import { BUSY, injectFault, refuseWrites } from '../support/faults.js';
import { startInTerminal } from '../support/pty.js';
import { expectLaterChangeKept, expectOverwriteShown, expectRecoveredVaultKept } from '../support/shared-cases.js';
import {
  connector,
  connectorId,
  data,
  flaky,
  hurry,
  newIdentity,
  provisioner,
  withTwoBackends,
} from '../support/stacks.js';

const SAVED = ['apply', '-no-color', 'p'];
const UNPLANNABLE = [...APPLY, '-state=terraform.tfstate'];
const CONNECTOR = 'azurerm_databricks_access_connector';
const LAST = 'depends_on = [terraform_data.flaky]';

test.for([[SAVED], [UNPLANNABLE]])(
  'never deletes a vault that a half-made create recovered, under %j',
  ([args], { bed }) => expectRecoveredVaultKept(bed, args),
);

test.for([
  ['a saved plan', SAVED, ''],
  ['abspath()', APPLY, 'output "here" { value = abspath(".") }'],
])("shows what adopting would strip from another team's resource, under %s", ([, args, more], { bed }) =>
  expectOverwriteShown(bed, args, more),
);

test('adopts over a value on a yes, and undo does not claim to take that back', async ({ bed }) => {
  bed.configure(connector('c', 'tags = { owner = "us" }'));
  const { id } = bed.azure.addResource(connectorId(bed, 'c'), { tags: { owner: 'others' } });
  const terminal = startInTerminal(bed, [...APPLY, '--heal-allow=already-exists']);
  await terminal.see('tags.owner: "others" -> "us"');
  await terminal.answer('Apply this plan?', 'y');
  exited(await terminal.finished, 0);
  const { stderr } = exited(await bed.tf(['heal', 'undo', '--yes']), 0);
  expect(stderr).toMatch(/Cannot +tf cannot undo the update of tags/);
  expect(stderr).not.toContain('The run is undone');
  expect([bed.azure.resource(id).tags, bed.state()]).toEqual([{ owner: 'us' }, {}]);
});

test.for(['', 'where = abspath(path.module)'])('adopts what it only fills in (%s)', async (tag, { bed }) => {
  bed.configure(connector('c', `tags = {\nowner = "us"\n${tag}\n}`).replace('abspath(path.module)', 'basename($&)'));
  const { id } = bed.azure.addResource(connectorId(bed, 'c'));
  exited(await bed.tf([...APPLY, '--heal-allow=already-exists']), 0);
  expect(bed.azure.resource(id).tags.owner).toBe('us');
  await requireCleanPlan(bed);
});

test("never takes one backend's plan on to another", async ({ bed }) => {
  const use = await withTwoBackends(bed);
  await bed.arrange(['plan', '-out=p']);
  await use('prod');
  const before = bed.read('prod.tfstate');
  expect(exited(await bed.tf(SAVED), 1).stderr).toContain('is for a different backend');
  expect(bed.read('prod.tfstate')).toBe(before);
});

test('stops when another backend is set up during a wait', async ({ bed }) => {
  const use = await withTwoBackends(bed);
  const swap = () => (bed.write({ 'prod.tfstate': bed.read('dev.tfstate') }), use('prod'));
  expect(exited(await applyWith(bed, APPLY, swap), 1).stderr).toContain('Another backend was selected');
  expect(bed.read('prod.tfstate')).toBe(bed.read('dev.tfstate'));
});

test.for([[SAVED], [APPLY]])(
  "leaves somebody's later change to a finished update, under %j",
  async ([args], { bed }) => {
    bed.configure(connector('c', 'tags = { v = "1" }'));
    await bed.arrange(APPLY);
    flaky(bed, connector('c', 'tags = { v = "2" }'), { wait: '2s', after: `${CONNECTOR}.c` });
    if (args === SAVED) await bed.arrange(['plan', '-out=p']);
    const resource = () => bed.azure.resource(connectorId(bed, 'c'));
    exited(await applyWith(bed, args, () => (resource().identity = newIdentity(bed))), 0);
    expect(resource()).toMatchObject({ tags: { v: '2' }, identity: { type: 'SystemAssigned' } });
  },
);

test("does not revert somebody's change along with a failed update, under a saved plan", ({ bed }) =>
  expectLaterChangeKept(bed, SAVED));

test('does not repeat an update whose diff never goes away, beside an instance that is still due', async ({ bed }) => {
  const pair = (version) =>
    connector('c', `count = 2\ntags = { v = "${version}" }`).replace('name = "c"', 'name = "c${count.index}"');
  bed.configure(pair(1));
  await bed.arrange(APPLY);
  bed.configure(pair(2));
  bed.azure.policyTags.set(connectorId(bed, 'c0').toLowerCase(), { owner: 'policy' });
  hurry(bed, 'operation-in-progress');
  refuseWrites(bed, /c1$/, BUSY);
  bed.azure.requests.length = 0;
  exited(await bed.tf(APPLY), 0);
  expect(
    bed.azure
      .writes()
      .map((write) => write.slice(-2))
      .sort(),
  ).toEqual(['c0', 'c1', 'c1']);
});

const remoteState = (outputs) =>
  JSON.stringify({
    ...{ version: 4, terraform_version: '1.5.7', serial: 1, lineage: 'x', resources: [] },
    outputs: Object.fromEntries(Object.entries(outputs).map(([name, value]) => [name, { value, type: 'string' }])),
  });
const OUTPUTS = 'data.terraform_remote_state.o.outputs';
const WHO = `${OUTPUTS}.who`;
const REMOTE = 'data "terraform_remote_state" "o" {\n backend = "local"\n config = { path = "other" }\n}\n';
const UNKNOWN = '${terraform_data.flaky.id}';

test.for([
  ['an unknown value', data('use', `input = "${UNKNOWN}/\${${WHO}}"`), 'who', 1],
  ['a local', `locals { who = ${WHO} }\n${data('use', `input = "${UNKNOWN}/\${local.who}"`)}`, 'who', 1],
  ['a provisioner', data('use', `${LAST}\n${provisioner(`echo \${${WHO}}`)}`), 'who', 1],
  ['an index', data('use', `input = "${UNKNOWN}/\${${OUTPUTS}.other}/\${${OUTPUTS}["who"]}"`), 'who', 1],
  ['a look-up', data('use', `input = "${UNKNOWN}/\${${OUTPUTS}.other}/\${lookup(${OUTPUTS}, "who")}"`), 'who', 1],
  ['an output', `output "use" { value = "${UNKNOWN}/\${${WHO}}" }`, 'who', 1],
  ['a part that is not used', data('use', `input = "${UNKNOWN}/\${${WHO}}"`), 'other', 0],
])('judges a data source that changed behind %s', async ([, user, changed, code], { bed }) => {
  flaky(bed, REMOTE + user);
  const reviewed = { who: 'reviewed', other: 'reviewed' };
  bed.write({ other: remoteState(reviewed) });
  await bed.arrange(['plan', '-out=p']);
  bed.write({ other: remoteState({ ...reviewed, [changed]: 'smuggled' }) });
  const { stderr } = exited(await bed.tf(SAVED), code);
  expect(stderr.includes('use depends on data.terraform_remote_state.o, which has changed')).toBe(code === 1);
  expect('terraform_data.use' in bed.state()).toBe(code === 0);
});

test.for([['saved'], ['automatic']])(
  'replaces exactly once with no progress lines: %s',
  async ([kind], { startBed }) => {
    const bed = await startBed({ binary: 'tofu' });
    const logged = (name, body = '') => data(name, `${body}\n${provisioner(`echo ${name} >> made`)}`);
    const late = 'lifecycle {\ncreate_before_destroy = true\n}';
    bed.write({ 'main.tf': logged('early') + logged('late', late) });
    await bed.arrange(APPLY);
    flaky(bed, logged('early') + logged('late', `${LAST}\n${late}`), { after: 'terraform_data.early' });
    bed.write({ made: '' });
    const replace = ['-replace=terraform_data.early', '-replace=terraform_data.late'];
    await bed.arrange(['plan', '-out=p', ...replace]);
    exited(await bed.tf(kind === 'saved' ? ['apply', '-concise', 'p'] : [...APPLY, '-concise', ...replace]), 0);
    expect(bed.read('made')).toBe('early\nlate\n');
  },
);

test('stops where nothing shows whether a requested replacement is done', async ({ startBed }) => {
  const bed = await startBed({ binary: 'tofu' });
  const db = data('db', provisioner('echo made >> made'));
  bed.write({ 'main.tf': db });
  await bed.arrange(APPLY);
  flaky(bed, db);
  bed.write({ made: '' });
  const { stderr } = exited(await bed.tf([...APPLY, '-concise', '-replace=terraform_data.db']), 1);
  expect(stderr).toContain('the output does not show whether it already was');
  expect(bed.read('made')).toBe('made\n');
});

test('never writes to another subscription because a data source changed behind the provider block', async ({
  bed,
}) => {
  flaky(bed, REMOTE + connector('c', LAST));
  bed.configure(bed.read('main.tf'), providerBlock(`subscription_id = ${WHO}`));
  bed.write({ other: remoteState({ who: bed.azure.subscriptionId }) });
  await bed.arrange(['plan', '-out=p']);
  bed.write({ other: remoteState({ who: crypto.randomUUID() }) });
  expect(exited(await bed.tf(SAVED), 1).stderr).toContain('c depends on data.terraform_remote_state.o');
  expect(bed.azure.writes()).toEqual([]);
});

const failsToDelete = (name, code, body = '') =>
  data(
    name,
    `${body}\n${provisioner(`echo ${name} >> ran; test -f ${name} || { touch ${name}; exit ${code}; }`, 'when = destroy')}`,
  );

async function arrangeDeletes(bed, main) {
  bed.write({ 'main.tf': main, version: '1', '.tf-heal.yaml': 'retry:\n  - { pattern: exit status 7, wait: 2s }\n' });
  await bed.arrange(APPLY);
  bed.write({ version: '2' });
}

test('does not run a failed script again just because the plan file is still valid', async ({ bed }) => {
  await arrangeDeletes(bed, failsToDelete('known', 7) + failsToDelete('unknown', 3));
  await bed.arrange(['plan', '-destroy', '-out=p']);
  exited(await bed.tf(['apply', '--heal-plan-out=next', 'p']), 1);
  expect(bed.read('ran').split('\n').sort()).toEqual(['', 'known', 'known', 'unknown']);
});

test('keeps all that remains for review, and not just the failed part', async ({ bed }) => {
  const body = 'triggers_replace = file("version")';
  await arrangeDeletes(bed, failsToDelete('known', 7, body) + failsToDelete('unknown', 3, body));
  bed.write({ 'more.tf': data('more', 'depends_on = [terraform_data.known]') });
  exited(await bed.tf([...APPLY, '--heal-plan-out=next']), 1);
  await bed.arrange(['apply', 'next']);
  await requireCleanPlan(bed);
});

test('ends when a failed replacement is no longer planned', async ({ bed }) => {
  await arrangeDeletes(bed, failsToDelete('known', 7, 'triggers_replace = file("version")'));
  const { stderr } = await applyWith(bed, APPLY, () => bed.write({ version: '1' }));
  expect(stderr.match(/applying a first step/g)).toHaveLength(1);
});

test('runs the checks that follow a failed change, though nothing else remains', async ({ bed }) => {
  const check = (wanted) =>
    `data "terraform_remote_state" "health" {\n backend = "local"\n config = { path = "other" }\n depends_on = [${CONNECTOR}.c]\n lifecycle {\n postcondition {\n condition = self.outputs.who == "${wanted}"\n error_message = "The service is down."\n }\n }\n}\n`;
  bed.write({ other: remoteState({ who: 'up' }) });
  bed.configure(connector('c', 'tags = { v = "1" }'));
  await bed.arrange(APPLY);
  bed.configure(connector('c', 'tags = { v = "2" }') + check('down'));
  hurry(bed, 'operation-in-progress');
  refuseWrites(bed, /\/c$/, BUSY);
  expect(exited(await bed.tf(APPLY), 1).stderr).toContain('The service is down.');
});

test('refreshes a failed delete, whose error has no address', async ({ bed }) => {
  bed.configure(connector('c'));
  await bed.arrange(APPLY);
  bed.configure('');
  hurry(bed, 'operation-in-progress');
  injectFault(bed, { method: 'DELETE' }, (request, proceed) => (proceed(), failure(...BUSY)));
  exited(await bed.tf(APPLY), 0);
  expect([bed.azure.writes().filter((write) => write.startsWith('DELETE')).length, bed.state()]).toEqual([1, {}]);
});

test('does not run the command again when its result went to -state-out', async ({ startBed }) => {
  const bed = await startBed({ binary: 'tofu' });
  flaky(bed, data('db', provisioner('echo made >> made')));
  exited(await bed.tf([...APPLY, '-concise', '-state=in', '-state-out=out']), 1);
  expect(bed.read('made')).toBe('made\n');
});
