import { readdirSync } from 'node:fs';
import { expect } from 'vitest';

export const FILES = {
  'main.tf':
    'variable "x" { default = "a" }\nresource "terraform_data" "a" {\n  input = var.x\n}\noutput "o" { value = var.x }\n',
  'ugly/main.tf': 'locals {\na=1\n}\n',
  'broken/main.tf': 'output "o" { value = local.missing }\n',
  'asks/main.tf': 'variable "v" {}\noutput "v" { value = var.v }\n',
};

export const COMMANDS = [
  [[]],
  [['-version']],
  [['version', '-json']],
  [['-help']],
  [['plan', '-help']],
  [['nonsense']],
  [['plan', '-nonsense']],
  [['ap'], { env: { COMP_LINE: 'terraform ap' } }],
  [['init']],
  [['validate', '-json']],
  [['fmt', '-check', 'ugly']],
  [['-chdir=broken', 'plan']],
  [['-chdir=broken', 'plan', '-json']],
  [['-chdir=missing', 'plan']],
  [['-chdir=asks', 'plan'], { input: 'typed\n' }],
  [['plan', '-detailed-exitcode', '-var', 'x=b c']],
  [['plan'], { env: { TF_CLI_ARGS_plan: '-var=x=env -no-color' } }],
  [['apply'], { input: 'no\n' }],
  [['apply']],
  [['apply', '-no-color'], { input: 'yes\n' }],
  [['plan', '-detailed-exitcode']],
  [['plan', '-out=p', '-var=x=b']],
  [['apply', '-json', 'p']],
  [['apply', 'p']],
  [['output', '-raw', 'o']],
  [['state', 'list']],
  [['console'], { input: '1 + 1\n' }],
  [['workspace', 'new', 'other']],
  [['import', 'terraform_data.none', 'x']],
  [['destroy', '-auto-approve'], { env: { TF_WORKSPACE: 'default' } }],
];

// Ids, times and each bed's own path differ between any two runs.
const steady = (bed, result) =>
  JSON.stringify(result)
    .replaceAll(bed.root, '')
    .replace(/[\da-f]{8}-[\da-f-]{27}|\d{4}-\d\d-\d\dT[\d:.]+Z?|after \d+s|seconds\\":\d+/g, '');

/** Runs each command through `binary` in one bed and through tf in another, and expects the same from both. */
export async function compareCommands(startBed, binary) {
  const [plain, wrapped] = [await startBed({ binary }), await startBed({ binary })];
  for (const bed of [plain, wrapped]) bed.write(FILES);
  const codes = new Set();
  for (const [args, options] of COMMANDS) {
    const [expected, actual] = await Promise.all([plain.terraform(args, options), wrapped.tf(args, options)]);
    expect(steady(wrapped, actual), args.join(' ')).toBe(steady(plain, expected));
    codes.add(actual.code);
  }
  expect([...codes].sort()).toEqual(expect.arrayContaining([0, 1, 2, 3]));
  expect(readdirSync(wrapped.root).sort()).toEqual(readdirSync(plain.root).sort());
  expect([wrapped.azure.requests, wrapped.files('../tmp')]).toEqual([[], []]);
}
