import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { build } from 'esbuild';

const common = { bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };

const RUNTIME = 'web-tree-sitter/web-tree-sitter.wasm';
const GRAMMAR = '@tree-sitter-grammars/tree-sitter-hcl/tree-sitter-hcl.wasm';
const GRAMMAR_LICENCE = '@tree-sitter-grammars/tree-sitter-hcl/LICENSE';
const { resolve: findInstalled } = createRequire(import.meta.url);

await (process.argv.includes('--single') ? buildSingleFile() : buildPackage());

/** `launch.cjs` is all that a successful command loads. What it imports lazily becomes ES modules beside it. */
async function buildPackage() {
  rmSync('dist', { recursive: true, force: true });
  const entryPoints = { api: 'src/playbook-api/index.ts' };
  const leaveLazyImports = {
    name: 'leave-lazy-imports',
    setup: (plugin) =>
      plugin.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
        if (kind !== 'dynamic-import') return undefined;
        entryPoints[basename(path, '.js')] = `${resolveDir}/${path.replace(/\.js$/, '.ts')}`;
        return { path: `./${basename(path)}`, external: true };
      }),
  };
  const launch = { entryPoints: ['src/cli/main.ts'], outfile: 'dist/launch.cjs', plugins: [leaveLazyImports] };
  await build({ ...common, ...launch, packages: 'external', format: 'cjs' });
  // The grammar's package also holds native code, so users get its one file and not the package.
  const plugins = [
    replaceWasmModule(`
      import { readFileSync } from 'node:fs';
      import { createRequire } from 'node:module';
      export const readRuntime = () => readFileSync(createRequire(import.meta.url).resolve('${RUNTIME}'));
      export const readGrammar = () => readFileSync(new URL('tree-sitter-hcl.wasm', import.meta.url));`),
    embedManual(),
  ];
  const modules = { ...common, outdir: 'dist', packages: 'external', format: 'esm' };
  // `--heal-allow` loads the ids before a command that may well succeed. As a bare list, they bring no chunk or package.
  const { 'built-in-ids': ids, ...others } = entryPoints;
  await build({ ...modules, entryPoints: [ids], plugins });
  const { BUILT_IN_IDS } = await import('../dist/built-in-ids.js');
  writeFileSync('dist/built-in-ids.js', `export const BUILT_IN_IDS = ${JSON.stringify(BUILT_IN_IDS)};\n`);
  await build({ ...modules, entryPoints: others, plugins, splitting: true });
  copyFileSync(findInstalled(GRAMMAR), 'dist/tree-sitter-hcl.wasm');
  copyFileSync(findInstalled(GRAMMAR_LICENCE), 'dist/tree-sitter-hcl.LICENSE');
}

async function buildSingleFile() {
  const embed = (name) => `() => Buffer.from('${readFileSync(findInstalled(name), 'base64')}', 'base64')`;
  await build({
    ...common,
    entryPoints: ['src/cli/main.ts'],
    outfile: 'build/tf.cjs',
    format: 'cjs',
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'eof',
    mainFields: ['module', 'main'],
    banner: { js: '#!/usr/bin/env node\nconst importMetaUrl = require("node:url").pathToFileURL(__filename).href;' },
    define: { 'import.meta.url': 'importMetaUrl' },
    // Only the browser sign-in of @azure/identity uses it, and tf never does.
    external: ['open'],
    plugins: [
      replaceWasmModule(`export const readRuntime = ${embed(RUNTIME)}, readGrammar = ${embed(GRAMMAR)};`),
      embedManual(),
    ],
  });
  chmodSync('build/tf.cjs', 0o755);
}

/** `src/hcl/wasm.ts` finds the parser's WebAssembly in a checkout. Each build keeps it somewhere else. */
function replaceWasmModule(contents) {
  return {
    name: 'replace-wasm-module',
    setup: (plugin) => plugin.onLoad({ filter: /src[\\/]hcl[\\/]wasm\.ts$/ }, () => ({ contents })),
  };
}

/** `tf heal explain ID` prints these pages, also where the manual is not installed. */
function embedManual() {
  const paths = ['stops', 'playbooks', 'diagnoses'].flatMap((folder) =>
    readdirSync(`docs/${folder}`).map((name) => `${folder}/${name}`),
  );
  const pages = Object.fromEntries(paths.map((path) => [path, readFileSync(`docs/${path}`, 'utf8')]));
  const contents = `const PAGES = ${JSON.stringify(pages)};\nexport const readManualPage = (path) => PAGES[path];`;
  return {
    name: 'embed-manual',
    setup: (plugin) => plugin.onLoad({ filter: /src[\\/]support[\\/]manual\.ts$/ }, () => ({ contents })),
  };
}
