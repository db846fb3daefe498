// Installs the packages of a fresh clone, builds, and installs the tools that the arguments name.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { giveUp, installTools } from './tools.js';

try {
  const hasPackages = existsSync('node_modules/.package-lock.json') && existsSync('node_modules/vitest');
  execSync(hasPackages ? 'npm run --silent build' : 'npm ci --include=dev', { stdio: 'inherit' });
  await installTools(process.argv.slice(2));
} catch (error) {
  giveUp(error);
}
