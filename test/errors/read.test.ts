import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeText } from '../../src/errors/decode.js';
import { readLog, readOutput } from '../../src/errors/read.js';
import { findVeto } from '../../src/errors/vetoes.js';
import { DIALECTS, findingsIn, GROUP, printError } from '../support/logs.js';

const SEED = { seed: 20, numRuns: 300 };
const ERRORS = [
  [
    'principal-not-replicated',
    'azurerm_role_assignment.a',
    400,
    'PrincipalNotFound',
    'Principal 1 does not exist in the directory 2.',
  ],
  [
    'managed-app-role-exists',
    'module.m["a b, \\"é\\""].azurerm_managed_application.a',
    409,
    'RoleAssignmentExists',
    'The role assignment already exists.',
  ],
  [
    'soft-deleted',
    'azurerm_key_vault.a[0]',
    409,
    'Conflict',
    'A vault with the same name already exists in deleted state.',
  ],
  [
    'dependency-in-use',
    'azurerm_subnet.a',
    400,
    'InUseSubnetCannotBeDeleted',
    `Subnet a is in use by ${GROUP} and cannot be deleted.`,
  ],
  [undefined, 'azurerm_linux_virtual_machine.a', 400, 'SkuNotAvailable', 'The size is not available here.'],
];

const wrap = (text, width) => text.replace(new RegExp(`(.{1,${width}})(?: |$)`, 'gm'), '$1\n').replaceAll('\n\n', '\n');
const box = (text) =>
  `\x1b[31m╷\x1b[0m\n${text.trim().replace(/^/gm, '\x1b[31m│\x1b[0m ').replace('Error: ', '\x1b[1m\x1b[31mError: \x1b[0m')}\n\x1b[31m╵\x1b[0m\n`;

const damage = fc.record({
  errors: fc.uniqueArray(fc.constantFrom(...ERRORS), { minLength: 1 }),
  dialect: fc.constantFrom(...Object.values(DIALECTS)),
  width: fc.integer({ min: 30, max: 200 }),
  isBoxed: fc.boolean(),
  // A long log is skimmed, but for its end.
  trailer: fc.constantFrom('', 'a.b: Still creating...\n'.repeat(3500)),
  prefix: fc.constantFrom(
    '',
    '2026-01-05T10:00:00.1234567Z ',
    '10:00:00.123 STDERR [unit] terraform: ',
    'deploy\tApply\t2026-01-05T10:00:00.1234567Z ',
    '[2026-01-05T10:00:00.123Z] ',
  ),
  newline: fc.constantFrom('\n', '\r\n'),
  encode: fc.constantFrom(
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\uFEFF${text}`),
    (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  ),
});

test('wrapping, colour, prefixes and encoding never change the findings', () => {
  fc.assert(
    fc.property(damage, ({ errors, dialect, width, isBoxed, trailer, prefix, newline, encode }) => {
      const printed = errors.map(([, address, ...error]) =>
        printError(address, 'applying it', { detail: wrap(dialect(...error), width) }),
      );
      const log = `a.b: Creating...\n${printed.map((text) => (isBoxed ? box(text) : text)).join('')}${trailer}`;
      const saved = encode(log.replace(/^/gm, prefix).replaceAll('\n', newline));
      const findings = findingsIn(decodeText(saved)).map(({ playbook, address }) => [playbook, address]);
      expect(findings).toEqual(errors.filter(([playbook]) => playbook).map((error) => error.slice(0, 2)));
    }),
    SEED,
  );
});

const PIECES = [
  'Error: ',
  '╷',
  '│ ',
  '╵',
  '\n',
  '\r',
  '  with ',
  'module.a["',
  '"]',
  'a.b',
  ',',
  '  on x line 1',
  '{"@level":"error",',
  '\\',
  '\x1b[',
  'Code="',
  '# a.b must be replaced',
  ' ',
  'Principal ',
  'another ',
  'is in use by ',
  '/subscriptions/',
  'identity',
];

test('no input crashes it', () => {
  const text = fc.array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ unit: 'binary' })), {
    maxLength: 60,
    size: 'max',
  });
  fc.assert(
    fc.property(text, (pieces) => {
      for (const { playbook } of findingsIn(pieces.join(''))) expect(playbook).toBeTypeOf('string');
    }),
    { ...SEED, numRuns: 2000 },
  );
});

// No clock is read: at this size, anything quadratic would not end at all.
test.for(PIECES)('gets through a million of %j', (piece) => {
  expect(readLog(`Error: first\n${piece.repeat(piece === 'Error: ' ? 100_000 : 1_000_000)}`)[0].summary).toMatch(
    /^first/,
  );
});

test('reads -json lines as it reads text', () => {
  const diagnostic = {
    severity: 'error',
    summary: DIALECTS.sdk(429, 'TooManyRequests', 'No.'),
    address: 'a.b',
    range: { filename: 'main.tf', start: { line: 3 } },
  };
  const lines = [diagnostic, { ...diagnostic, severity: 'warning' }].map((one) =>
    JSON.stringify({ '@level': one.severity, '@message': 'Error: x', type: 'diagnostic', diagnostic: one }),
  );
  expect(readOutput(lines.join('\n'))).toMatchObject([
    { address: 'a.b', code: 'TooManyRequests', status: 429, file: 'main.tf', line: 3 },
  ]);
});

test.for([
  ['little-endian', Buffer.from('Apply complete!\n', 'utf16le')],
  ['big-endian', Buffer.from('Error: no\n', 'utf16le').swap16()],
  ['added to a UTF-8 log', Buffer.concat([Buffer.from('ok\n'.repeat(5000)), Buffer.from('Error: no\n', 'utf16le')])],
])('refuses UTF-16 with no byte order mark: %s', ([, bytes]) => {
  expect(() => decodeText(bytes)).toThrow('UTF-16 with no byte order mark. Save it as UTF-8');
});

test('a byte order mark decides the encoding', () => {
  expect(decodeText(Buffer.from('\uFEFF│ Error: é', 'utf16le').swap16())).toBe('│ Error: é');
});

test('refuses binary input', () => {
  expect(() => decodeText(Buffer.from('PK\x03\x04\0\0\0\x01\x02\x03\xff'.repeat(9), 'latin1'))).toThrow('zip archive');
});

test.for([
  'Failed to save state',
  'Error releasing the state lock',
  'Plugin did not respond',
  'error asking for approval: EOF',
])('"%s" is a veto', (summary) => {
  expect(findVeto(readOutput(printError(undefined, summary)))).toHaveProperty('reason');
});

const TWO = ERRORS.slice(0, 2)
  .map(([, address, ...error]) => printError(address, DIALECTS.autorest(...error)))
  .join('');
const OLD = `Error applying plan:\n\n1 error(s) occurred:\n\n* azurerm_subnet.a: ${DIALECTS.autorest(429, 'TooManyRequests', 'No.')}`;

test.for([
  ['cut at 80 columns', (log) => log.replace(/(.{80})(?=.)/gu, '$1\n')],
  ['on one line', (log) => log.replaceAll('\n', ' ')],
  [
    'with line numbers',
    (log) =>
      log
        .split('\n')
        .map((line, index) => `${index}\t${line}`)
        .join('\n'),
  ],
  ['behind an unknown prefix', (log) => log.replace(/^/gm, 'level=error msg=')],
  ['as HTML', (log) => log.replaceAll('"', '&quot;')],
  ['with Markdown bullets', (log) => log.replace('* ', '- ')],
])('a log pasted %s has the same findings', ([, paste]) => {
  const brief = (log) => findingsIn(log).map(({ playbook, address }) => [playbook, address]);
  for (const log of [TWO, OLD]) expect(brief(paste(log))).toEqual(brief(log));
  expect(brief(TWO + OLD)).toHaveLength(3);
});

test('finds an error that lost its first line at the end of a long log, and none in the outputs of a success', () => {
  const scrap = DIALECTS.sdk(429, 'TooManyRequests', 'No.');
  expect(findingsIn(`${'azurerm_subnet.a: Refreshing state...\n'.repeat(5000)}${scrap}`)).toHaveLength(1);
  expect(readLog(`Apply complete! Resources: 0 added.\n\nOutputs:\n\nlast = "${scrap}"`)).toEqual([]);
});

test('reads all of 500 coloured errors, with and without a box', () => {
  const errors = Array.from({ length: 500 }, (_, n) =>
    printError(`azurerm_subnet.a[${n}]`, DIALECTS.autorest(429, 'TooManyRequests', 'No.')),
  );
  for (const colour of [box, (text) => text.replace('Error', '\x1b[31mError')])
    expect(readOutput(errors.map(colour).join(''))).toHaveLength(500);
});

test.for(['DEBUG', 'ERROR'])('an error that begins with [%s] is no line of TF_LOG', (level) => {
  const summary = `[${level}] Error moving it`;
  expect(readOutput(printError('azurerm_subnet.a', summary))).toMatchObject([{ summary, address: 'azurerm_subnet.a' }]);
});
