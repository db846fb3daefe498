import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { expect } from 'vitest';
import { toGoPlatform } from '../../scripts/releases.js';
import { ROOT } from '../support/bed.js';
import { exited, test } from '../support/e2e.js';

const GO = toGoPlatform(process);
const TERRAFORM = '/releases.hashicorp.com/terraform/1.15.5/terraform_1.15.5';
const saying = (word) => Buffer.from(`#!/bin/sh\necho ${word}\n`);

/** A mirror on loopback, laid out as HashiCorp's site is. It answers each request with a redirect first. */
async function startMirror(bed) {
  const files = new Map();
  for (const [name, version] of [
    ['terraform', '1.15.5'],
    ['terraform-provider-azurerm', '4.74.0'],
  ]) {
    const [folder, zip] = [`/releases.hashicorp.com/${name}/${version}`, `${name}_${version}_${GO}.zip`];
    const bytes = zipSync({ [name]: saying(name) });
    const list = `${'0'.repeat(64)}  ${zip}.sig\n${createHash('sha256').update(bytes).digest('hex')}  ${zip}\n`;
    files.set(`${folder}/${zip}`, bytes).set(`${folder}/${name}_${version}_SHA256SUMS`, list);
  }

  const server = createServer(({ url }, response) => {
    if (!url.startsWith('/store/')) return response.writeHead(302, { location: `/store${url}` }).end();
    const bytes = files.get(url.slice('/store'.length));
    return response.writeHead(bytes ? 200 : 404).end(bytes);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  bed.onStop(() => server.close());

  // The bed's PATH has no micromamba.
  const env = { TF_HEAL_TOOLS: bed.path('tools'), TF_HEAL_TOOLS_MIRROR: `http://127.0.0.1:${server.address().port}` };
  const install = (...names) =>
    bed.spawn(process.execPath, [join(ROOT, 'scripts/install-tools.js'), ...names], { env }).finished;
  return { files, install };
}

test("without micromamba, set-up takes terraform and azurerm from HashiCorp's releases, once", async ({ bed }) => {
  const { files, install } = await startMirror(bed);
  const names = ['terraform', 'azurerm'];
  exited(await install(...names), 0);
  for (const program of [
    'terraform-1.15.5/bin/terraform',
    `azurerm-4.74.0/plugins/registry.terraform.io/hashicorp/azurerm/4.74.0/${GO}/terraform-provider-azurerm`,
  ]) {
    expect(execFileSync(bed.path(`tools/${program}`), { encoding: 'utf8' })).toBe(`${program.split('/').at(-1)}\n`);
  }
  files.clear();
  expect(exited(await install(...names), 0).stderr).toBe('');
});

test('without micromamba, set-up names in one line the tools that need it, and installs nothing', async ({ bed }) => {
  const { install } = await startMirror(bed);
  expect(exited(await install('terraform', 'azuread', 'tofu'), 1).stderr).toBe(
    'Set-up failed: micromamba is not on PATH, and is needed to install azuread, tofu. See docs/contributing/tools.md.\n',
  );
  expect(existsSync(bed.path('tools'))).toBe(false);
});

test('a download that cannot be verified installs nothing, and says why without a stack', async ({ bed }) => {
  const { files, install } = await startMirror(bed);
  const expectRefusal = async (reason) => {
    const { stderr } = exited(await install('terraform'), 1);
    expect(stderr.split('\n')).toEqual([`Downloading terraform_1.15.5_${GO}.zip`, expect.stringMatching(reason), '']);
    expect(readdirSync(bed.path('tools'))).toEqual([]);
  };
  files.set(`${TERRAFORM}_${GO}.zip`, zipSync({ terraform: saying('another') }));
  await expectRefusal(/has the checksum \w{64}, where terraform_1.15.5_SHA256SUMS says \w{64}\. See /);
  files.set(`${TERRAFORM}_SHA256SUMS`, Buffer.from(''));
  await expectRefusal(/has no checksum for terraform_1.15.5_/);
  files.clear();
  await expectRefusal(/^Set-up failed: cannot download http.*_SHA256SUMS: HTTP 404\. See /);
});
