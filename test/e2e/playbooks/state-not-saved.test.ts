import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { useAzureBackend } from '../../support/azurite.js';
import { useHttpBackend } from '../../support/backend.js';
import { TF } from '../../support/bed.js';
import { APPLY, AUTO, exited, requireCleanPlan, test, until } from '../../support/e2e.js';
import { data, flaky, provisioner } from '../../support/stacks.js';

const FILE = 'errored.tfstate';
const LAST = data('last', provisioner('echo x >> made; touch down'));

/** The backend is down from when a provisioner says so, until `endOutage`. */
async function arrange(bed, main = LAST, options = {}) {
  bed.write({ 'main.tf': main });
  const backend = await useAzureBackend(bed, options);
  backend.refuses = () => existsSync(bed.path('down'));
  return backend;
}

const endOutage = (bed) => rmSync(bed.path('down'));

/** Runs tf, does `meanwhile` as it waits for the backend, and then ends the outage. */
async function runThroughOutage(bed, args, meanwhile) {
  const { child, output, finished } = bed.spawn(TF, args);
  await until(() => output.stderr.includes('for the backend to answer') || child.exitCode !== null);
  await meanwhile?.();
  endOutage(bed);
  return finished;
}

const readReport = (bed) => JSON.parse(bed.read('report.json'));
const paste = (bed, line) => bed.spawn('sh', ['-c', line], { cwd: bed.root, input: 'yes\n' }).finished;

test('after an outage as an apply or a destroy ends, saves state, releases its lock and repeats nothing', async ({
  bed,
}) => {
  const both =
    provisioner('echo x >> made; touch down') + '\n' + provisioner('echo y >> made; touch down', 'when = destroy');
  const backend = await arrange(bed, data('last', both));
  await bed.arrange(['plan', '-out=p']);
  exited(await runThroughOutage(bed, ['apply', '--heal-allow=state-not-saved', 'p']), 0);
  expect([await backend.addresses(), await backend.lock()]).toEqual([['terraform_data.last'], undefined]);
  expect(bed.files()).not.toContain(FILE);
  const [{ id, outcome, changes }] = bed.journal();
  expect([outcome, ...changes.map(({ action, status }) => `${action.kind} ${status}`)]).toEqual([
    'healed',
    'push-state done',
  ]);
  expect(bed.files(join('../journal/backups', id))).toEqual(['1.tfstate', 'errored-2.tfstate']);

  exited(await runThroughOutage(bed, ['destroy', '-auto-approve', '--heal=auto']), 0);
  expect([await backend.addresses(), await backend.lock(), bed.read('made')]).toEqual([[], undefined, 'x\ny\n']);
});

test('a queued run that gets the lock the moment it is free finds the state saved', async ({ bed }) => {
  const backend = await arrange(bed, data('last', provisioner(`echo x >> ${bed.path('made')}; touch down`)));
  const agent = await backend.checkout();
  bed.env.ARM_SNAPSHOT = 'true';
  backend.requests.length = 0;
  let queued;
  const hasReleased = () =>
    backend.requests.some(({ headers, status }) => headers['x-ms-lease-action'] === 'release' && status === 200);
  backend.refuses = async () => {
    if (hasReleased() && !queued) await (queued = bed.terraform(APPLY, agent));
    return existsSync(bed.path('down'));
  };
  const result = await runThroughOutage(bed, AUTO);
  expect([exited(await queued, 0).stdout, bed.read('made')]).toEqual([expect.stringContaining('No changes'), 'x\n']);
  exited(result, 0);
  const written = backend.requests.filter(
    ({ headers, method }) => method === 'PUT' && /tf-heal/.test(headers['user-agent']),
  );
  expect(written.map(({ path, status }) => [path.split('?')[1], status])).toEqual([
    ['comp=snapshot', 201],
    [undefined, 201],
  ]);
});

test('where it cannot write under its lock, the lock and the file stay, and the way round comes with a warning', async ({
  bed,
}) => {
  const backend = await arrange(bed);
  bed.write({ '.tf-heal.yaml': 'options:\n  state-not-saved: { patience: 1s }\n' });
  const isFromTf = ({ headers }) => /tf-heal/.test(headers['user-agent']);
  backend.refuses = (request) => isFromTf(request) || existsSync(bed.path('down'));
  exited(await bed.tf([...AUTO, '--heal-report=report.json']), 1);
  endOutage(bed);
  const { ID } = await backend.lock();
  const { stderr } = exited(await bed.tf(['heal', 'push-state', `--lock-id=${ID}`]), 1);
  expect([(await backend.lock()).ID, bed.files()]).toEqual([ID, expect.arrayContaining([FILE])]);
  expect(stderr).toMatch(/403 AuthorizationFailure[^]*Stop every queued run/);
  for (const line of stderr.trimEnd().split('\n').slice(-2)) exited(await paste(bed, line), 0);
  await requireCleanPlan(bed);
});

test('on another backend, pushes under a lock whose only release was refused', async ({ bed }) => {
  bed.write({ 'main.tf': LAST });
  const backend = await useHttpBackend(bed);
  const savedAtRelease = [];
  backend.intercept = (method) => {
    if (!existsSync(bed.path('down'))) return void (method === 'UNLOCK' && savedAtRelease.push(backend.addresses()));
    if (method === 'UNLOCK') endOutage(bed);
    return method === 'GET' ? undefined : 403;
  };
  exited(await bed.tf(AUTO, { env: { TF_HTTP_RETRY_MAX: '0' } }), 0);
  expect([savedAtRelease[0], backend.lock, bed.read('made')]).toEqual([['terraform_data.last'], undefined, 'x\n']);
});

test("leaves a queued job's lock, where the release landed and terraform's own retry of it was refused", async ({
  bed,
}) => {
  bed.write({ 'main.tf': LAST, '.tf-heal.yaml': 'options:\n  state-not-saved: { patience: 1s }\n' });
  const backend = await useHttpBackend(bed);
  const answers = [504, 403];
  backend.intercept = (method) => {
    if (method !== 'UNLOCK' || answers.length === 0) return undefined;
    // A job that started beside this one, on the same agent, differs only in the lock's id.
    backend.lock = JSON.stringify({ ...JSON.parse(backend.lock), ID: 'queued' });
    return answers.shift();
  };
  const result = await bed.tf(AUTO);
  expect(backend.lock).toContain('queued');
  expect(exited(result, 1).stderr).toContain("cannot tell whether the lock is this run's");
});

test('by hand, drops no object of a run that got in between, and keeps the file', async ({ startBed }) => {
  const bed = await startBed({ binary: 'tofu' });
  bed.write({ 'main.tf': data('first') });
  const backend = await useHttpBackend(bed);
  await bed.arrange(APPLY);
  bed.write({ 'main.tf': data('first') + LAST });
  backend.refusesWrites = true;
  exited(await bed.tf([...APPLY, '--heal=safe', '--heal-report=report.json']), 1);
  backend.refusesWrites = false;
  // OpenTofu's file is two serials ahead, so its own push would overwrite this.
  bed.write({ 'main.tf': data('first') + data('theirs') });
  await bed.arrange(APPLY);
  const theirs = backend.state;
  const { stderr } = await paste(bed, readReport(bed).stop.commands.join('\n'));
  expect([backend.state, bed.files()]).toEqual([theirs, expect.arrayContaining([FILE])]);
  expect(stderr).toMatch(/Adds +terraform_data.last\s+Drops +terraform_data.theirs/);
  exited(await paste(bed, stderr.trimEnd().split('\n').at(-1)), 0);
  expect(backend.addresses()).toEqual(['terraform_data.first', 'terraform_data.last']);
});

test('by hand, asks before it overwrites a value, or fills a backend that may be another one', async ({ bed }) => {
  bed.write({ 'main.tf': data('first', 'input = "theirs"') });
  const backend = await useHttpBackend(bed);
  await bed.arrange(APPLY);
  const theirs = backend.state;
  const ahead = { ...JSON.parse(theirs.replaceAll('theirs', 'ours')), serial: JSON.parse(theirs).serial + 2 };
  bed.write({ [FILE]: JSON.stringify(ahead) });
  const { stderr } = exited(await bed.tf(['heal', 'push-state', `--over=${ahead.lineage}:0`]), 1);
  expect([stderr, backend.state]).toEqual([expect.stringMatching(/Changes +terraform_data.first/), theirs]);

  backend.state = '';
  expect(exited(await bed.tf(['heal', 'push-state']), 1).stderr).toMatch(/Backend +http[^]*is empty[^]*--over=empty/);
  expect([backend.state, bed.files()]).toEqual(['', expect.arrayContaining([FILE])]);
});

test.for(['', '{"version": 4, "ser'])(
  'by hand, a file that holds only %j is not taken for saved',
  async (text, { bed }) => {
    bed.write({ 'main.tf': LAST, [FILE]: text });
    expect(exited(await bed.tf(['heal', 'push-state']), 1).stderr).toContain(`tf: cannot read ${bed.path(FILE)}`);
    expect(bed.files()).toContain(FILE);
  },
);

test('goes on with what a failed snapshot kept from starting', async ({ bed }) => {
  // Terraform saves a snapshot when a resource ends 20 s or more after the first.
  const slow = data(
    'slow',
    `count = 2\ninput = terraform_data.first.id\n${provisioner('echo x >> made; touch down; sleep 21')}`,
  );
  const backend = await arrange(bed, data('first') + slow + data('after', 'input = terraform_data.slow[0].id'));
  // With the lease gone, only the serials show that nobody else wrote.
  const { stdout } = exited(await runThroughOutage(bed, AUTO, () => backend.breakLease()), 0);
  expect(bed.journal()[0].errors[0].summary).toMatch(/^executing request.*403/);
  expect(stdout.match(/after: Creating/g)).toHaveLength(1);
  expect([(await backend.addresses()).length, bed.read('made')]).toEqual([3, 'x\nx\n']);
});

test('when it may not repair, says where the file is and prints commands that work', async ({ bed }) => {
  const backend = await arrange(bed, LAST, { entra: true });
  const { stderr } = exited(await runThroughOutage(bed, [...APPLY, '--heal=safe', '--heal-report=report.json']), 1);
  expect(stderr).toMatch(new RegExp(`Stopped[^]*${bed.path(FILE)}. Have the pipeline keep it`));
  const explained = JSON.parse((await bed.tf(['heal', 'explain', '--json'], { input: stderr })).stdout);
  expect(explained.findings.map(({ playbook }) => playbook)).toEqual(['state-not-saved', 'state-not-saved']);
  expect(explained.unexplained).toEqual([]);
  const { stop } = readReport(bed);
  expect([stop.code, await backend.addresses()]).toEqual(['state-not-saved', []]);
  for (const line of stop.commands) exited(await paste(bed, line), 0);
  expect(bed.files()).not.toContain(FILE);
  await requireCleanPlan(bed);
});

test('when the backend stays down, prints commands that work once it is back', async ({ bed }) => {
  const backend = await arrange(bed);
  bed.write({ '.tf-heal.yaml': 'options:\n  state-not-saved: { patience: 1s }\n' });
  exited(await bed.tf([...AUTO, '--heal-report=report.json']), 1);
  const lines = readReport(bed).stop.commands.join('\n');
  await paste(bed, lines);
  expect(bed.files()).toContain(FILE);
  endOutage(bed);
  const { stderr } = exited(await paste(bed, lines), 1);
  expect([await backend.addresses(), bed.files()]).toEqual([[], expect.arrayContaining([FILE])]);
  exited(await paste(bed, stderr.trimEnd().split('\n').at(-1)), 0);
  expect(bed.files()).not.toContain(FILE);
  await requireCleanPlan(bed);
});

test.for([
  ['terraform', 'that of the file', 0],
  ['tofu', 'one below that of the file', 1],
])('under %s, never pushes over a writer whose serial is %s', async ([binary, , below], { startBed }) => {
  const bed = await startBed({ binary });
  const backend = await arrange(bed);
  let written;
  const write = async () => {
    await backend.breakLease();
    const state = await backend.state();
    await backend.write({ ...state, serial: state.serial + 1, outputs: { theirs: { value: 1, type: 'number' } } });
    expect(JSON.parse(bed.read(FILE)).serial - below).toBe(state.serial + 1);
    written = await backend.bytes();
  };
  exited(await runThroughOutage(bed, [...AUTO, '--heal-report=report.json'], write), 1);
  expect(await backend.bytes()).toEqual(written);
  expect(bed.files()).toContain(FILE);
  const { code, details, commands } = readReport(bed).stop;
  expect([code, details[0]]).toEqual(['state-not-saved', expect.stringContaining('else has written state')]);
  expect(commands).toEqual([expect.stringMatching(/state pull$/)]);
});

test('saves into an empty backend, and then heals the error beside it', async ({ startBed }) => {
  const bed = await startBed({ binary: 'tofu' });
  flaky(bed, LAST, { after: 'terraform_data.last' });
  const backend = await useHttpBackend(bed);
  backend.refusesWrites = true;
  const { output, finished } = bed.spawn(TF, AUTO);
  await until(() => output.stderr.includes('Making 1 change'));
  backend.refusesWrites = false;
  exited(await finished, 0);
  expect([backend.addresses().length, bed.read('made')]).toEqual([2, 'x\n']);
  await requireCleanPlan(bed);
});

test('releases its own lock where only that failed', async ({ bed }) => {
  const backend = await arrange(bed);
  const isSaved = async () => (await backend.addresses()).length > 0;
  backend.refuses = async () => existsSync(bed.path('down')) && (await isSaved());
  exited(await runThroughOutage(bed, AUTO), 0);
  expect(bed.journal()[0].changes).toMatchObject([{ action: { kind: 'release-lock' }, status: 'done' }]);
  expect([await backend.lock(), bed.read('made')]).toEqual([undefined, 'x\n']);
});

test('after an interrupt, changes nothing and still says where the file is', async ({ bed }) => {
  const backend = await arrange(bed, data('slow', provisioner('touch down; sleep 600')));
  const { child, finished } = bed.spawn(TF, AUTO);
  await until(() => bed.files().includes('down'));
  child.kill('SIGINT');
  expect(exited(await finished, 1).stderr).toMatch(new RegExp(`Stopped[^]*${bed.path(FILE)}[^]*heal push-state`));
  expect(await backend.lock()).toBeDefined();
});
