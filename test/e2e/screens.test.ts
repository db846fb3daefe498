import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect } from 'vitest';
import { APPLY, exited, test } from '../support/e2e.js';
import { startInTerminal } from '../support/pty.js';
import { readScreen } from '../support/screen.js';
import { SCREEN_STACKS } from '../support/screen-stacks.js';
import { deployApplication } from '../support/stacks.js';

const RESIZE = [...APPLY, '-var=size=large'];
const QUESTION = 'Make this repair?';
const DOWN = '\x1b[B';
const WIDTHS = [60, 120];
const BETWEEN = '\n\n========\n\n';

test.for(WIDTHS)('the screens of a heal, at %i columns', async (columns, { bed, expect }) => {
  delete bed.env.TF_HEAL_DIR;
  const duplicate = await deployApplication(bed);
  const start = (args) => startInTerminal(bed, args, { NO_COLOR: '1' }, { columns });
  const screens = [];

  const declined = start(RESIZE);
  await declined.see(QUESTION);
  const prompt = await readScreen(declined, bed, 'tf: A managed application');
  expect(prompt.split('\n').length).toBeLessThanOrEqual(10);
  expect(prompt).not.toMatch(/[\da-f]{8}-/);
  declined.type('d\r');
  await declined.see(duplicate.name);
  await declined.answer(QUESTION, 'n');
  exited(await declined.finished, 1);
  screens.push(await readScreen(declined, bed, 'tf: A managed application'));

  const agreed = start([...APPLY, '-var=size=huge']);
  await agreed.answer(QUESTION, 'y');
  exited(await agreed.finished, 0);
  screens.push(
    (await readScreen(agreed, bed, 'tf: Making 1 change')).split('\n\n')[0],
    await readScreen(agreed, bed, 'tf: The lasting fix'),
  );

  // The deployment has granted the role again.
  const undo = start(['heal', 'undo', '--dry-run']);
  exited(await undo.finished, 0);
  screens.push(await readScreen(undo, bed, 'tf: Run'));

  bed.azure.assignments = [];
  bed.azure.intercept({ by: 'tf', path: /applications\/nva$/ }, () => ({
    status: 403,
    body: { error: { code: 'AuthorizationFailed', message: 'No.' } },
  }));
  bed.azure.addAssignment(duplicate);
  const refused = start(RESIZE);
  exited(await refused.finished, 1);
  screens.push(await readScreen(refused, bed, 'tf: A managed application'));

  await expect(`${screens.join(BETWEEN)}\n`).toMatchFileSnapshot(`screens/heal-${columns}.txt`);
});

test.for(WIDTHS)('a question about twelve repairs, at %i columns', async (columns, { bed, expect }) => {
  delete bed.env.TF_HEAL_DIR;
  const args = await SCREEN_STACKS.orphans(bed);
  const ask = async () => {
    const terminal = startInTerminal(bed, args, { NO_COLOR: '1' }, { columns });
    await terminal.answer('Enter a value', 'yes');
    await terminal.see('(d for details)');
    return terminal;
  };

  const interrupted = await ask();
  interrupted.type('d\r');
  await interrupted.answer('Show the details of which repair?', DOWN);
  await interrupted.see('(d for details)');
  interrupted.type('\x03');
  exited(await interrupted.finished, 1);

  const choosing = await ask();
  choosing.type('c\r');
  await choosing.answer('Which repairs?', ` ${DOWN} `);
  await choosing.see('Plan: 2 to import, 0 to add');
  await choosing.answer('[y/N]', 'y');
  exited(await choosing.finished, 1);
  expect(Object.keys(bed.state())).toHaveLength(2);

  const screens = [
    await readScreen(interrupted, bed, 'tf: A resource already exists'),
    await readScreen(choosing, bed, 'Make these 12', 'tf: Planning'),
    await readScreen(choosing, bed, 'tf: Stopped'),
  ];
  await expect(`${screens.join(BETWEEN)}\n`).toMatchFileSnapshot(`screens/question-${columns}.txt`);
});

test.for([44, ...WIDTHS])('a destroy that two things block, at %i columns', async (columns, { bed, expect }) => {
  delete bed.env.TF_HEAL_DIR;
  const start = (args) => startInTerminal(bed, args, { NO_COLOR: '1' }, { columns });
  const destroy = start(await SCREEN_STACKS.destroy(bed));
  exited(await destroy.finished, 1);
  const history = start(['heal', 'history']);
  exited(await history.finished, 0);
  const screens = [await readScreen(destroy, bed, 'tf: A resource to be'), await readScreen(history, bed)];
  await expect(`${screens.join(BETWEEN)}\n`).toMatchFileSnapshot(`screens/destroy-${columns}.txt`);
});

test.for(WIDTHS)('a stop that keeps a follow-up plan, at %i columns', async (columns, { bed, expect }) => {
  delete bed.env.TF_HEAL_DIR;
  const terminal = startInTerminal(bed, await SCREEN_STACKS.followUp(bed), { NO_COLOR: '1' }, { columns });
  exited(await terminal.finished, 1);
  const screen = await readScreen(terminal, bed, 'tf: azurerm_databricks');
  await expect(`${screen}\n`).toMatchFileSnapshot(`screens/follow-up-${columns}.txt`);
});

test("help has tf's flags at a terminal, and is terraform's alone anywhere else", async ({ bed }) => {
  for (const args of [['-help'], ['apply', '-help']]) {
    expect((await startInTerminal(bed, args).finished).stdout).toMatch(/Usage: terraform[^]*--heal-allow=/);
    expect(await bed.tf(args)).toEqual(await bed.terraform(args));
  }
  expect((await startInTerminal(bed, ['fmt', '-help']).finished).stdout).not.toContain('--heal');
});

test('a proxy that refuses, or is not there, is named as the cause', async ({ bed }) => {
  const proxy = createServer().on('connect', (_, socket) => socket.end('HTTP/1.1 403 Forbidden\r\n\r\n'));
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${proxy.address().port}`;
  const doctor = async () =>
    (await bed.tf(['heal', 'doctor'], { env: { HTTPS_PROXY: `http://me:secret@${host}` } })).stdout;
  const refused = await doctor();
  await once(proxy.close(), 'close');
  expect([refused, await doctor()]).toEqual([
    expect.stringContaining(`the proxy ${host} refused a connection to`),
    expect.stringContaining(`the proxy ${host} cannot be reached`),
  ]);
  expect(refused).not.toContain('me:secret');
});
