// Rewrites the facts that the tests hold tf's `az` commands and role names against. See docs/contributing/tables.md.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { format, resolveConfig } from 'prettier';
import { includesAction } from '../diagnoses/shared/roles.js';
import { SERVICE_ROLES, toFullAction } from '../diagnoses/shared/service-roles.js';
import { matchesAction } from '../src/azure/actions.js';
import { findCommands, findRoles, readSources, splitRoles } from './named-in-source.js';

const OFFLINE = {
  AZURE_CORE_COLLECT_TELEMETRY: '0',
  AZURE_CORE_CHECK_VERSION: 'no',
  AZURE_EXTENSION_USE_DYNAMIC_INSTALL: 'no',
};

const FAR_REACHING = [
  'Authorization/roleAssignments/write',
  'Storage/storageAccounts/listKeys/action',
  'OperationalInsights/workspaces/sharedKeys/action',
];

const { python, roles } = parseArgs({
  options: { python: { type: 'string', multiple: true }, roles: { type: 'string' } },
}).values;
if (!python && !roles)
  throw new Error("Give --python, the Azure CLI's interpreter, or --roles, a list of roles as JSON");

const listNames = (find) =>
  [...new Set(readSources().flatMap((source) => find(source).map(({ name }) => name)))].sort();
if (python) {
  const [names, commands] = [listNames(findCommands).filter(Boolean), {}];
  // A distribution's build may fail to load a module, so a later CLI is asked for what an earlier one lacks.
  for (const program of python)
    Object.assign(
      commands,
      readCommands(
        program,
        names.filter((name) => !commands[name]),
      ),
    );
  await write('test/support/az-commands.json', Object.fromEntries(names.map((name) => [name, commands[name]])));
}
if (roles) {
  const builtIn = JSON.parse(readFileSync(roles, 'utf8')).filter(({ roleType }) => roleType === 'BuiltInRole');
  await write('test/support/built-in-roles.json', readRoles(builtIn));
  await write('test/support/role-actions.json', readRoleActions(builtIn));
}

function readCommands(program, names) {
  const settings = mkdtempSync(join(tmpdir(), 'az-'));
  const env = { ...process.env, AZURE_CONFIG_DIR: settings, ...OFFLINE };
  try {
    return JSON.parse(execFileSync(program, ['scripts/read-az-commands.py', ...names], { env, encoding: 'utf8' }));
  } finally {
    rmSync(settings, { recursive: true });
  }
}

function readRoles(builtIn) {
  const ids = Object.fromEntries(builtIn.map(({ roleName, name }) => [roleName, name]));
  const named = listNames(findRoles).flatMap((phrase) => splitRoles(phrase, ids));
  return Object.fromEntries(named.sort().map((name) => [name, ids[name]]));
}

/** Of the actions that each role is advised for, those that its definition holds whole. And what it reaches besides. */
function readRoleActions(builtIn) {
  const rows = SERVICE_ROLES.map(({ role, actions, isData }) => {
    const [permission] = builtIn.find(({ roleName }) => roleName === role).permissions;
    const excluded = isData ? permission.notDataActions : permission.notActions;
    const isHeld = (pattern) =>
      includesAction(permission, pattern, isData) && !excluded.some((one) => matchesAction(pattern, one));
    const holds = actions.filter((pattern) => isHeld(toFullAction(pattern)));
    return [
      role,
      { holds, reaches: FAR_REACHING.filter((action) => includesAction(permission, toFullAction(action))) },
    ];
  });
  return Object.fromEntries(rows);
}

async function write(filepath, facts) {
  writeFileSync(
    filepath,
    await format(JSON.stringify(facts, null, 2), { ...(await resolveConfig(filepath)), filepath }),
  );
}
