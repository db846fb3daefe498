// An ESLint rule. `import-x/no-cycle` passes over `import type`, and the engine must have no cycle even among types.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import typescript from 'typescript';

const toSource = (from, specifier) => join(dirname(from), specifier.replace(/\.js$/, '.ts'));

const listImports = (file) =>
  typescript
    .preProcessFile(readFileSync(file, 'utf8'))
    .importedFiles.map(({ fileName }) => toSource(file, fileName))
    .filter((path) => path.includes(join('src', 'engine')) && existsSync(path));

/** The files through which `file` leads to `goal`, or undefined. */
function findPath(file, goal, visited) {
  if (file === goal) return [];
  if (visited.has(file) || !existsSync(file)) return undefined;
  visited.add(file);
  for (const next of listImports(file)) {
    const path = findPath(next, goal, visited);
    if (path) return [file, ...path];
  }
  return undefined;
}

export default {
  create(context) {
    const visited = new Set();
    return {
      'ImportDeclaration, ExportNamedDeclaration[source], ExportAllDeclaration'(node) {
        const path = findPath(toSource(context.filename, node.source.value), context.filename, visited);
        const names = path?.map((file) => relative(context.cwd, file));
        if (names) context.report({ node, message: `This import leads back here, through ${names.join(', ')}.` });
      },
    };
  },
};
