import { mkdirSync, symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { ROOT, TF } from '../support/bed.js';
import { APPLY, exited, test } from '../support/e2e.js';
import { refuseWrites } from '../support/faults.js';
import { connector } from '../support/stacks.js';

const NAMES = '{ definePlaybook, hasCode, judgeEach, refuse, repair, z }';
const playbookFor = (group) => `definePlaybook({
  id: 'frozen', title: 'The group is frozen', permissions: [], lastingFix: 'Apply later.',
  recognise: (diagnostic) => (hasCode(diagnostic, 'ScopeLocked') ? { cause: 'It is locked.' } : undefined),
  investigate: judgeEach(async (finding, evidence) => {
    const azure = await evidence.azure(finding.address);
    const schema = z.object({ tags: z.object({ frozenBy: z.string() }) });
    const group = await azure.read('arm', '${group}?api-version=2024-03-01', schema);
    if (group.status !== 'found') return refuse(finding, { reason: group.reason, next: 'Ask its owner.' });
    return repair(finding, {
      evidence: ['Frozen by ' + group.value.tags.frozenBy + '.'],
      actions: [{ kind: 'wait', reason: 'the thaw', pause: 10, patience: 60000 }],
    });
  }),
})`;

function arrange(bed, source, tags) {
  bed.configure(connector('app'));
  bed.write({ '.tf-heal.yaml': 'playbooks: [frozen.mjs]\n', 'frozen.mjs': source });
  bed.azure.resource(bed.azure.group).tags = tags;
  refuseWrites(bed, /app$/, [409, 'ScopeLocked', 'The scope is locked.']);
}

test("a team's playbook that is handed the API heals by what it reads from Azure", async ({ bed }) => {
  arrange(bed, `export default (${NAMES}) => ${playbookFor(bed.azure.group)};`, { frozenBy: 'the backup' });
  expect(exited(await bed.tf(APPLY), 0).stderr).toContain('Frozen by the backup.');
  expect(bed.azure.writes('tf')).toEqual([]);
});

test('one that imports the API learns that a reply does not fit', async ({ bed }) => {
  arrange(bed, `import ${NAMES} from 'tf-heal';\nexport default ${playbookFor(bed.azure.group)};`, {});
  mkdirSync(bed.path('node_modules'));
  symlinkSync(ROOT, bed.path('node_modules/tf-heal'));
  expect(exited(await bed.tf(APPLY), 1).stderr).toMatch(/does not fit the schema at\s+tags\.frozenBy/);
});

test.for([
  [[], false],
  [['--heal-allow=throttled'], true],
])('a success with %j loads no package, and the playbooks only to check an id', async ([flags, checksId], { bed }) => {
  bed.write({ 'main.tf': 'resource "terraform_data" "a" {}\n' });
  const env = { NODE_V8_COVERAGE: bed.path('../loaded') };
  exited(await bed.spawn(TF, [...APPLY, ...flags], { env }).finished, 0);
  const urls = bed
    .files('../loaded')
    .flatMap((name) => JSON.parse(bed.read(`../loaded/${name}`)).result.map(({ url }) => url));
  expect(urls.filter((url) => url.includes('/node_modules/'))).toEqual([]);
  expect(urls.some((url) => url.endsWith('/built-in-ids.js'))).toBe(checksId);
});

test.for(['team.cjs', 'team.js'])(
  '%s is refused as CommonJS, where a change to a plan fails in silence',
  async (name, { bed }) => {
    bed.write({
      'main.tf': 'resource "terraform_data" "a" {}\n',
      '.tf-heal.yaml': `playbooks: [${name}]\n`,
      [name]: "module.exports = { id: 'team', title: 'A', permissions: [], lastingFix: 'B', investigate: () => [] };",
    });
    expect(exited(await bed.tf([...APPLY, '--heal-preflight']), 1).stderr).toContain(`${name}: it is CommonJS`);
    expect(bed.state()).toEqual({});
  },
);

test.for([
  ["the plan's list of changes", '(plan) => { plan.resource_changes = []; }'],
  ['that list itself', '(plan) => { plan.resource_changes.splice(0); }'],
  ["a change's actions", '(plan) => { plan.resource_changes[0].change.actions.pop(); }'],
  ['an instance in state', 'async (_, evidence) => { (await evidence.state()).instances[0].isTainted = true; }'],
])('a playbook that would change %s stops the apply', async ([, foresee], { bed }) => {
  bed.write({ 'main.tf': 'resource "terraform_data" "keep" {}\n' });
  await bed.arrange(APPLY);
  bed.write({
    'main.tf': 'resource "terraform_data" "other" {}\n',
    '.tf-heal.yaml': 'playbooks: [meddler.mjs]\n',
    'meddler.mjs': `export default { id: 'meddler', title: 'A', permissions: [], lastingFix: 'B', investigate: () => [], foresee: ${foresee} };`,
  });
  const { stderr } = exited(await bed.tf([...APPLY, '--heal-preflight']), 1);
  expect(stderr).toContain('The playbook meddler tried to change state or a plan');
  expect(Object.keys(bed.state())).toEqual(['terraform_data.keep']);
});
