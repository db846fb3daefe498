// The bodies of tests that have one variant in test/smoke and the others in test/e2e.
import { expect } from 'vitest';
import { APPLY, applyWith, AUTO, exited, requireCleanPlan } from './e2e.js';
import { BUSY, failPoll, refuseWrites } from './faults.js';
import {
  applicationId,
  applicationStatus,
  connector,
  connectorId,
  deployApplication,
  logRuns,
  newIdentity,
  provisioner,
  recoverAndTaint,
} from './stacks.js';

const CONNECTOR = 'azurerm_databricks_access_connector';
const RESIZE = '-var=size=large';

/** A managed application's redeploy collides with its own grant. tf deletes that assignment, and no other. */
export async function expectDuplicateDeleted(bed, offer = {}, switches = {}) {
  Object.assign(bed.azure, switches);
  Object.assign(bed.azure.offer, offer);
  const duplicate = await deployApplication(bed);
  const decoys = addDecoys(bed, duplicate);
  const runs = logRuns(bed);

  const { stderr } = exited(await bed.tf([...AUTO, RESIZE]), 0);

  const put = `PUT ${applicationId(bed)}`;
  expect(bed.azure.writes()).toEqual([put, `DELETE ${duplicate.id}`, put]);
  expect(bed.azure.assignments).toEqual(expect.arrayContaining(decoys));
  expect(applicationStatus(bed)).toBe('Succeeded');
  expect(bed.azure.deployed.get(applicationId(bed).toLowerCase()).size.value).toBe('large');
  expect(stderr).toMatch(/az role assignment create --name [^]*Prevention[^]*Healed/);
  expect(runs().filter((name) => name === 'apply')).toHaveLength(2);
  await requireCleanPlan(bed, [RESIZE]);
}

/** Look-alikes: other principals, other scopes, the publisher, and one that a person added. */
function addDecoys({ azure }, { scope, principalId }) {
  const { role, publisherId } = azure.offer;
  const person = azure.addPrincipal({ type: 'user' }).id;
  return [
    azure.addAssignment({ scope, role }),
    azure.addAssignment({ scope, role, principalId: publisherId }),
    azure.addAssignment({ scope: azure.subscription, role, principalId }),
    azure.addAssignment({ scope: azure.group, role, principalId }),
    azure.addAssignment({ scope, role: 'Contributor', principalId, createdBy: person }),
  ];
}

/** Under `reviewed`, the plan lists an import for the reviewer, and only tf applies that plan. */
export async function expectReviewedImport(bed) {
  const apply = ['apply', '-no-color', '--heal-report=report.json', 'p'];
  bed.write({ 'backend.tf': `terraform {\n  backend "local" {\n    workspace_dir = "${bed.root}/states"\n  }\n}\n` });
  await bed.arrange(['init']);
  await bed.arrange(['workspace', 'new', 'live']);
  bed.configure(connector('app', 'tags = { team = "app" }'));
  const { id } = bed.azure.addResource(connectorId(bed, 'app'), { tags: { team: 'theirs' } });
  bed.env.TF_HEAL = 'reviewed';
  const diff = 'tags.team: "theirs" -> "app"';

  expect(exited(await bed.tf(['plan', '-no-color', '-detailed-exitcode', '-out=p']), 2).stderr).toContain(diff);
  const shown = exited(await bed.tf(['show', '-json', 'p']), 0);
  expect([JSON.parse(shown.stdout).resource_changes[0].change.importing.id, shown.stderr]).toEqual([id, '']);
  expect(exited(await bed.tf(['show', 'p']), 0).stderr).toContain(diff);
  expect(JSON.parse((await bed.tf(['heal', 'check', 'p', '--json'])).stdout).repairs).toMatchObject([
    { playbook: 'already-exists', address: `${CONNECTOR}.app`, wouldChange: [diff] },
  ]);
  expect(exited(await bed.tf(['heal', 'history', 'p', '--markdown']), 0).stdout).toContain('What the import changes');

  expect(exited(await bed.terraform(['apply', 'p']), 1).stderr).toContain('Saved plan');
  expect(exited(await bed.tf([...apply, '--heal=auto']), 1).stderr).toContain(
    'it can be applied only with TF_HEAL=reviewed',
  );
  expect(exited(await bed.tf(apply, { env: { TF_WORKSPACE: 'default' } }), 1).stderr).toContain(
    'a different workspace',
  );
  expect(bed.azure.writes()).toEqual([]);

  exited(await bed.tf(apply), 0);
  expect([bed.azure.resource(id).tags, Object.keys(bed.state('../states/live/terraform.tfstate'))]).toEqual([
    { team: 'app' },
    [`${CONNECTOR}.app`],
  ]);
}

/** Somebody adds an identity while tf waits to send a failed update again. tf stops, and the identity stays. */
export async function expectLaterChangeKept(bed, args) {
  bed.configure(connector('c', 'tags = { v = "1" }'));
  await bed.arrange(APPLY);
  bed.configure(connector('c', 'tags = { v = "2" }'));
  bed.write({ '.tf-heal.yaml': 'options:\n  operation-in-progress: { wait: 2s }\n' });
  if (args.includes('p')) await bed.arrange(['plan', '-out=p']);
  refuseWrites(bed, /\/c$/, BUSY);
  const resource = () => bed.azure.resource(connectorId(bed, 'c'));
  const { stderr } = exited(await applyWith(bed, args, () => (resource().identity = newIdentity(bed))), 1);
  expect(stderr).toMatch(new RegExp(`${CONNECTOR}.c would .*identity`));
  expect(resource().identity.type).toBe('SystemAssigned');
}

/** A create recovers a deleted vault and is then tainted. tf stops, and does not replace the vault. */
export async function expectRecoveredVaultKept(bed, args) {
  const id = recoverAndTaint(bed, provisioner('touch provisioned'));
  if (args.includes('p')) await bed.arrange(['plan', '-out=p']);
  const { stderr } = exited(await bed.tf([...args, '--heal-report=r.json']), 1);
  expect(stderr).toContain('azurerm_key_vault.app is partly created');
  expect(bed.azure.writes()).toEqual([`PUT ${id}`]);
  expect(JSON.parse(bed.read('r.json')).outcome).toBe('needs-approval');
}

/** An import would strip the tags and identity of another team's resource. tf shows that, and changes nothing. */
export async function expectOverwriteShown(bed, args, more = '') {
  bed.configure(connector('c') + more);
  const theirs = bed.azure.addResource(connectorId(bed, 'c'), {
    tags: { owner: 'others' },
    identity: newIdentity(bed),
  });
  const before = structuredClone(theirs);
  if (args.includes('p')) await bed.arrange(['plan', '-out=p']);
  const { stderr } = exited(await bed.tf([...args, '--heal-allow=already-exists']), 1);
  expect(stderr).toMatch(/importing it would overwrite its identity, tags[^]*tags.owner: "others" -> null/);
  expect([bed.azure.resource(theirs.id), bed.state()]).toEqual([before, {}]);
}

/** A failed create leaves an object without its tags, and `ignore_changes` would keep them out. tf does not import it. */
export async function expectIgnoredTagsRefused(bed, args) {
  bed.configure(connector('c', 'tags = { team = "a" }\nlifecycle {\nignore_changes = [tags]\n}'));
  failPoll(bed);
  bed.env.TF_HEAL = 'auto';
  if (args.includes('p')) await bed.arrange(['plan', '-out=p']);
  expect(exited(await bed.tf(args), 1).stderr).toContain('would be imported without its tags');
}
