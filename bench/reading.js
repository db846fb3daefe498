import { findViolations } from '../src/engine/approval/rules/index.js';
import { History } from '../src/engine/run/history.js';
import { loadHclParser } from '../src/hcl/parser.js';
import { readCommandLine } from '../src/terraform/command-line.js';
import { Dependencies } from '../src/terraform/dependencies.js';
import { Invocation } from '../src/terraform/invocation.js';
import { Sources } from '../src/terraform/sources.js';
import { Tracer } from '../src/terraform/tracer.js';
import { inMs, must, race, report, withBed } from './measure.js';

const COUNT_LINES = `let lines = 0;
require('readline').createInterface({ input: require('fs').createReadStream(process.argv[1]) }).on('line', () => lines++);`;

export const explain = () =>
  withBed(async (bed) => {
    const progress =
      '2026-01-05T10:00:00.1234567Z \x1b[0m\x1b[1mmodule.network.azurerm_subnet.app["one"]: Still creating... [10s elapsed]\x1b[0m\n';
    const error = (n) =>
      `╷\n│ Error: unexpected status 429 with error: TooManyRequests: Slow down.\n│\n│   with azurerm_subnet.s[${n}],\n╵\n`;
    const logOf = (megabytes) =>
      Array.from({ length: megabytes }, (_, n) => progress.repeat(2 ** 20 / progress.length) + error(n)).join('');
    bed.write({ 10: logOf(10), 100: logOf(100) });
    const env = { NODE_EXTRA_CA_CERTS: undefined };
    const read = (megabytes) => async () => {
      const { findings } = JSON.parse(
        must(await bed.tf(['heal', 'explain', String(megabytes), '--json'], { env })).stdout,
      );
      if (findings.length !== megabytes) throw new Error('An error was missed');
    };
    const times = await race(
      {
        readline: () => bed.spawn('node', ['-e', COUNT_LINES, '100'], { env }).finished,
        '100 MB': read(100),
        '10 MB': read(10),
      },
      5,
    );
    report('explain on 100 MB, over readline', times['100 MB'] / times.readline, 4, inMs(times));
    report('explain on ten times the input', times['100 MB'] / times['10 MB'], 12, 'whole processes');
  });

const SUBNETS = `resource "azurerm_subnet" "app" {
  for_each = var.subnets
  name = "subnet-\${each.key}"
  prefixes = each.value.prefixes
  tags = each.value.tags
  rules = each.value.rules
}
`;

export const approval = () =>
  withBed(async (bed) => {
    bed.write({ 'main.tf': SUBNETS });
    await loadHclParser();
    await timeApproval(new Sources(new Invocation(readCommandLine([`-chdir=${bed.directory}`, 'apply'], {}), {})));
  });

async function timeApproval(sources) {
  const change = (n) => ({
    address: `azurerm_subnet.app["key-${n}"]`,
    mode: 'managed',
    type: 'azurerm_subnet',
    change: {
      actions: ['create'],
      before: null,
      after: {
        name: `subnet-${n}`,
        prefixes: ['10.0.0.0/24', null],
        tags: { a: 'b', n },
        rules: [{ port: 443, on: true }],
      },
      after_unknown: { id: true, prefixes: [false, true] },
    },
  });
  const rounds = 21;
  const contenders = {};
  for (const size of [1000, 10_000]) {
    const text = JSON.stringify({ resource_changes: Array.from({ length: size }, (_, n) => change(n)) });
    const parse = () => [JSON.parse(text), JSON.parse(text)];
    const plans = parse();
    contenders[`parse ${size}`] = parse;
    // New plan objects each time, so that no index is kept from the round before.
    contenders[`check ${size}`] = () => {
      const [approved, candidate] = plans.map((plan) => ({ plan: { ...plan } }));
      const code = {
        dependencies: new Dependencies(candidate.plan, sources),
        tracer: new Tracer(sources, {}),
        findChangedFile: () => undefined,
        hasDestroyProvisioner: (address) => sources.hasProvisioner(address, 'destroy'),
      };
      if (findViolations({ approved, candidate, role: 'whole', history: new History(), ...code }).length)
        throw new Error('A plan is not within itself');
    };
  }
  // In two races, so that no check pays for collecting the garbage of a parse.
  const only = (word) => Object.fromEntries(Object.entries(contenders).filter(([name]) => name.startsWith(word)));
  const times = { ...(await race(only('parse'), rounds)), ...(await race(only('check'), rounds)) };
  report('approval of 10,000 changes, over JSON.parse', times['check 10000'] / times['parse 10000'], 3, inMs(times));
  report('approval of ten times the input', times['check 10000'] / times['check 1000'], 12, 'in one process');
}
