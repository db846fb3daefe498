import type { Block } from '../../hcl/blocks.js';
import { type Expression, literalsIn } from '../../hcl/expression.js';
import { syntaxOf } from '../../hcl/parser.js';
import { addMembers, append, sourceOf, wrap } from '../../hcl/splice.js';
import { type Member, writeBraces, writeKey, writeMembers, writeValue } from '../../hcl/write.js';
import { cannotEdit } from '../cannot-edit.js';
import type { Declared, Draft } from '../draft.js';
import { memberOf } from '../follow.js';
import { type Editor, nodeOf } from './editor.js';

const TOP_LEVEL_ID = /^(\/subscriptions\/[^/]+\/resourcegroups\/[^/]+)\/providers\/[^/]+\/[^/]+(\/[^/]+)$/;

/** The members go into a table in a local, where the resource looks itself up by its own subscription, group and name. */
export const addJsonMembers: Editor<'add-json-members'> = ({ address, argument, id, members }, draft) => {
  const { modules, path, block } = draft.requireBlock(address);
  const key = TOP_LEVEL_ID.exec(id.toLowerCase())?.slice(1).join('') ?? cannotEdit(`${id} is not in a resource group`);
  const table = `${block.labels[1]}_${argument}_from_azure`;
  const findTable = () => draft.blocks(modules, 'locals').find((one) => one.block.attributes.has(table));
  const value = block.attributes.get(argument);

  if (!value || !sourceOf(nodeOf(value)).includes(`local.${table},`)) {
    if (findTable()) cannotEdit(`local.${table} is there already, and ${argument} does not read it`);
    const own = `lookup(local.${table}, lower("${writeOwnKey(draft, { modules, path, block })}"), {})`;
    readTable(draft, draft.requireBlock(address), argument, own);
  }
  const rows = Object.entries(members).map(([name, member]): Member => [writeKey(name), writeValue(member)]);
  const entry: Member = [writeValue(key), writeBraces(rows)];
  const holder = findTable();
  const entries = holder?.block.attributes.get(table);
  if (!holder || !entries) {
    const comment = `# What Azure adds to ${argument} of ${block.labels.join('.')}, by resource group and name.`;
    return draft.splice(path, [
      append(draft.text(path), `${comment}\nlocals ${writeBraces([[table, writeBraces([entry])]])}`),
    ]);
  }
  const known = memberOf(entries, key);
  if ((known ?? entries).kind !== 'object') cannotEdit(`local.${table} is no longer a plain table`);
  const missing = known ? rows.filter((_, index) => !memberOf(known, Object.keys(members)[index] ?? '')) : [entry];
  if (missing.length) draft.splice(holder.path, addMembers(nodeOf(known ?? entries), writeMembers(missing)));
};

/** The table comes first in the `merge`, so that whatever the code sets wins. */
function readTable(draft: Draft, { path, block }: Declared, argument: string, own: string): void {
  const value = block.attributes.get(argument) ?? cannotEdit(`the block does not set ${argument}`);
  const object = value.kind === 'call' && value.name === 'jsonencode' ? value.operands[0] : undefined;
  if (object) return draft.splice(path, wrap(nodeOf(object), `merge(${own}, `, ')'));
  const node = nodeOf(value);
  if (value.kind !== 'attribute' && value.kind !== 'index' && value.kind !== 'conditional')
    return draft.splice(path, wrap(node, `jsonencode(merge(${own}, jsondecode(`, ')))'));
  // Another environment may give it null, which cannot be decoded.
  if (sourceOf(node).includes('\n')) cannotEdit(`its ${argument} is a choice that takes more than one line`);
  draft.splice(path, wrap(node, `try(jsonencode(merge(${own}, jsondecode(`, `))), ${sourceOf(node)})`));
}

/** The inside of a template that gives `/subscriptions/…/resourceGroups/…/NAME`. */
function writeOwnKey(draft: Draft, { modules, path, block }: Declared): string {
  const [group, name] = [inTemplate(block, 'resource_group_name'), inTemplate(block, 'name')];
  // Not a data source's id: that is unknown whenever it is read late, and the application would then be redeployed.
  const [, reference, label = ''] = /^\$\{(azurerm_resource_group\.([\w-]+)(?:\[[^\]]*\])?)\.name\}$/.exec(group) ?? [];
  // Under another provider, the group may be in another subscription than the resource.
  const groups = draft.blocks(modules, 'resource', 'azurerm_resource_group', label);
  if (reference && groups.every((one) => providerOf(one.block) === providerOf(block)))
    return `\${${reference}.id}/${name}`;
  const isDelayed = (_: string, depth: number, calls: string[]) =>
    draft
      .blocks(calls.slice(0, depth), 'module', calls[depth] ?? '')
      .some((call) => call.block.attributes.has('depends_on'));
  // Every call of the module gets the edit.
  const twins = draft.originals.sources.modules.filter(({ Key, Dir }) => Key && Dir === draft.folderOf(modules));
  if (twins.some(({ Key }) => Key.split('.').some(isDelayed)))
    cannotEdit('its module has depends_on, which would delay the data source that tells one subscription from another');
  const client = findClient(draft, { modules, path, block });
  return `/subscriptions/\${${client}.subscription_id}/resourceGroups/${group}/${name}`;
}

/** The module's `client_config` data source for the block's provider. Where it has none, one is added to the file. */
function findClient(draft: Draft, { modules, path, block }: Declared): string {
  const [type, provider] = [`${block.labels[0]?.split('_')[0]}_client_config`, providerOf(block)];
  const declared = draft.blocks(modules, 'data', type);
  const fitting = declared
    // A file of import blocks is there to be deleted.
    .filter((one) => one.path === path || one.path !== 'imports.tf')
    .find((one) => one.block.attributes.size === (provider ? 1 : 0) && providerOf(one.block) === provider);
  if (fitting) return `data.${type}.${fitting.block.labels[1]}`;
  // Not `current`, which a file that joins the module later may well declare.
  let name = ['environment', provider?.split('.')[1]].filter(Boolean).join('_');
  while (declared.some((one) => one.block.labels[1] === name)) name += '_2';
  const body = writeBraces(provider ? [['provider', provider]] : []);
  draft.splice(path, [append(draft.text(path), `data "${type}" "${name}" ${body}`)]);
  return `data.${type}.${name}`;
}

function providerOf({ attributes }: Block): string | undefined {
  const provider = attributes.get('provider');
  const node = provider && syntaxOf(provider);
  return node ? sourceOf(node) : provider && literalsIn(provider)[0];
}

function inTemplate({ attributes }: Block, argument: string): string {
  const value: Expression = attributes.get(argument) ?? cannotEdit(`the block does not set ${argument}`);
  const source = sourceOf(nodeOf(value));
  if (source.includes('\n')) cannotEdit(`its ${argument} takes more than one line`);
  const isText = (value.kind === 'literal' || value.kind === 'template') && source.startsWith('"');
  return isText ? source.slice(1, -1) : `\${${source}}`;
}
