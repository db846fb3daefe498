import { expect } from 'vitest';
import { APPLY, exited, test } from '../support/e2e.js';
import { connector, data, provisioner } from '../support/stacks.js';

const VARIABLES = 'variable "large" { sensitive = true }\nvariable "word" { sensitive = true }\n';
const VALUES = `large = "${'Q'.repeat(40_000)}"\nword = "hunter2-word"\n`;

test('a very large sensitive value does not stop a plan for review', async ({ bed }) => {
  bed.write({ 'main.tf': VARIABLES + data('a', 'input = [var.large, var.word]'), 'terraform.tfvars': VALUES });
  expect(exited(await bed.tf(['plan', '-out=p', '--heal=reviewed']), 0).stderr).not.toContain('hunter2');
});

const ERROR = 'new Error(`lost hunter2-word and ${process.env.ARM_CLIENT_SECRET}`)';

test.for([
  ['an uncaught exception', APPLY, `recognise: () => void setImmediate(() => { throw ${ERROR}; })`],
  ['an unhandled rejection', APPLY, `recognise: () => void Promise.reject(${ERROR}.message)`],
  ['a crash of tf heal fix', ['heal', 'fix'], `recognise() {}, notice() { throw ${ERROR}; }`],
])('the text of %s is masked', async ([, args, hooks], { bed }) => {
  bed.write({
    'main.tf': `variable "word" { sensitive = true }\n${data('a', provisioner('exit 1'))}`,
    'terraform.tfvars': 'word = "hunter2-word"\n',
    '.tf-heal.yaml': 'playbooks: [faulty.mjs]\n',
    'faulty.mjs': `export default { id: 'faulty', title: 'Faulty', permissions: [], lastingFix: 'None.', investigate() {}, ${hooks} };`,
  });
  const { stderr } = exited(await bed.tf([...args, '--heal-report=report.json']), 1);
  expect(stderr).toMatch(/tf: internal error: .*lost \*\*\* and \*\*\*/);
  expect(stderr).not.toContain('hunter2');
  expect(stderr).not.toContain(bed.env.ARM_CLIENT_SECRET);
});

test('a token in the URL of -from-module reaches no report', async ({ bed }) => {
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: bed.path('../summary') };
  const url = `https://hunter2-user@${bed.azure.host}/module.zip?auth=hunter2-of-the-query`;
  exited(await bed.tf(['init', `-from-module=${url}`, '--heal-report=../report.json'], { env }), 1);
  expect(JSON.parse(bed.read('../report.json')).command[1]).toBe(
    `-from-module=https://***@${bed.azure.host}/module.zip?auth=***`,
  );
  expect(bed.read('../report.json')).not.toContain('hunter2');
});

test('a value that is made from a secret, and that a failed plan quotes, reaches no report', async ({ bed }) => {
  bed.configure(VARIABLES + connector('c', `identity {\n type = base64encode(var.word)\n}`));
  bed.write({ 'terraform.tfvars': VALUES });
  const { stderr } = exited(await bed.tf(['plan', '-out=p', '--heal-report=report.json']), 1);
  expect(stderr).toContain(btoa('hunter2-word'));
  expect(bed.read('report.json')).not.toContain(btoa('hunter2-word'));
});
