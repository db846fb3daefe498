import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect } from 'vitest';
import { useAzureBackend } from '../support/azurite.js';
import { useHttpBackend } from '../support/backend.js';
import { TF } from '../support/bed.js';
import { APPLY, AUTO, exited, requireCleanPlan, test, until } from '../support/e2e.js';
import { connector, connectorId, data, provisioner } from '../support/stacks.js';

const settings = (passphrase) => `key_provider "pbkdf2" "key" {\n passphrase = ${passphrase}\n iterations = 200000\n}
method "aes_gcm" "method" {\n keys = key_provider.pbkdf2.key\n}\nstate {\n method = method.aes_gcm.method\n enforced = true\n}`;
const TF_ENCRYPTION = settings('"a passphrase for this test"');
const IN_CONFIGURATION = {
  'encryption.tf': `variable "passphrase" {}\nterraform {\nencryption {\n${settings('var.passphrase')}\n}\n}\n`,
  'key.tfvars': 'passphrase = "a passphrase for this test"\n',
};
const KEY = '-var-file=key.tfvars';
// Only state has it whole.
const HOLDER = data('holder', 'input = join("-", ["kept", "secret"])');
const LAST = data('last', provisioner('echo x >> made; touch down'));

const paste = (bed, lines) => bed.spawn('sh', ['-c', lines], { cwd: bed.root }).finished;
const listBackups = (bed) => bed.files('../journal/backups').flatMap((id) => bed.files(`../journal/backups/${id}`));

function listDecrypted(bed) {
  return readdirSync(bed.root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) => !path.includes('.terraform/providers') && readFileSync(path).includes('kept-secret'))
    .map((path) => relative(bed.root, path));
}

test('a removal from state and its printed undo leave nothing decrypted, with a key from a variable', async ({
  startBed,
}) => {
  const bed = await startBed({ binary: 'tofu' });
  const playbook = `export default {
    id: 'orphan', title: 'An orphan', remedy: 'forget it', permissions: [], lastingFix: '',
    recognise: ({ text }) => (text.includes('exit status 7') ? { cause: 'It is gone.' } : undefined),
    investigate: async ([finding], evidence) => {
      const { address, id } = (await evidence.state()).get('terraform_data.holder');
      return [{ kind: 'repair', finding, evidence: [], actions: [{ kind: 'forget', address, id }] }];
    },
  };`;
  bed.write({ ...IN_CONFIGURATION, 'orphan.mjs': playbook, '.tf-heal.yaml': 'playbooks: [./orphan.mjs]\n' });
  bed.write({ 'main.tf': HOLDER });
  await bed.arrange(['workspace', 'new', KEY, 'prod']);
  await bed.arrange([...APPLY, KEY]);
  bed.write({ 'main.tf': HOLDER + data('flaky', provisioner('test -f failed || { touch failed; exit 7; }')) });
  const args = [...APPLY, KEY, '--heal-allow=orphan'];
  const result = await bed.tf(args);
  expect(listDecrypted(bed)).toEqual([]);
  const { stderr } = exited(result, 0);

  await bed.arrange(['state', 'rm', KEY, 'terraform_data.holder']);
  exited(await paste(bed, /Undo +(.*heal undo.*)/.exec(stderr)[1]), 0);
  expect((await bed.arrange(['state', 'pull', KEY])).stdout).toContain('kept-secret');
  expect([listBackups(bed), listDecrypted(bed)]).toEqual([['1.tfstate', 'before-undo.tfstate'], []]);
});

test('a reviewed import works, and leaves nothing decrypted', async ({ startBed }) => {
  const bed = await startBed({ binary: 'tofu' });
  Object.assign(bed.env, { TF_ENCRYPTION, TF_HEAL: 'reviewed' });
  bed.write({ 'main.tf': HOLDER });
  await bed.arrange(APPLY);
  bed.configure(HOLDER + connector('c'));
  bed.azure.addResource(connectorId(bed, 'c'));
  exited(await bed.tf(['plan', '-out=p']), 0);
  exited(await bed.tf(['apply', 'p']), 0);
  expect((await bed.arrange(['state', 'list'])).stdout).toContain('access_connector.c');
  rmSync(bed.path('p'));
  expect([listBackups(bed), listDecrypted(bed)]).toEqual([['1.tfstate'], []]);
});

test('an encrypted errored.tfstate is saved under the lease', async ({ startBed }) => {
  const bed = await startBed({ binary: 'tofu' });
  bed.env.TF_ENCRYPTION = TF_ENCRYPTION;
  bed.write({ 'main.tf': HOLDER + LAST });
  const backend = await useAzureBackend(bed);
  backend.refuses = () => existsSync(bed.path('down'));
  const { child, output, finished } = bed.spawn(TF, AUTO);
  await until(() => output.stderr.includes('for the backend to answer') || child.exitCode !== null);
  rmSync(bed.path('down'));
  exited(await finished, 0);
  expect([Object.keys(await backend.state()), bed.read('made')]).toEqual([
    expect.arrayContaining(['encrypted_data']),
    'x\n',
  ]);
  expect([listBackups(bed).length, listDecrypted(bed)]).toEqual([2, []]);
  await requireCleanPlan(bed);
});

test('the printed commands save an encrypted errored.tfstate, and keep it while the push fails', async ({
  startBed,
}) => {
  const bed = await startBed({ binary: 'tofu' });
  bed.write({ ...IN_CONFIGURATION, 'main.tf': HOLDER });
  bed.env.TF_CLI_ARGS_init = KEY;
  const backend = await useHttpBackend(bed);
  backend.refusesWrites = true;
  exited(await bed.tf([...APPLY, KEY, '--heal=safe', '--heal-report=report.json']), 1);
  // Nothing shows that an empty backend is the right one, so the first command only says which it is.
  const asked = exited(await paste(bed, JSON.parse(bed.read('report.json')).stop.commands.join('\n')), 1);
  const [lines] = /\S.* --over=empty.*/.exec(asked.stderr);
  const refused = await paste(bed, lines);
  expect([refused.code, bed.files()]).toEqual([1, expect.arrayContaining(['errored.tfstate'])]);

  backend.refusesWrites = false;
  exited(await paste(bed, lines), 0);
  expect([bed.files().includes('errored.tfstate'), listDecrypted(bed)]).toEqual([false, []]);
  expect(backend.state).toContain('encrypted_data');
  await requireCleanPlan(bed, [KEY]);
});
