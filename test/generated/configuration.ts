// A scenario's stack as files. Any value that only meddling or a lost -var can bring in starts with "unapproved".

/** The `.tf` files of version 1 or 2, perhaps with one of the edits that a scenario's events name. */
export function configurationFiles(scenario, version, edit = '') {
  const present = resourcesOf(scenario, version);
  if (edit === 'edit-removes') present.pop();
  if (edit === 'edit-adds') present.push({ ...scenario.resources[0], name: 'extra', inModule: false, link: 'none' });
  const blocks = (inModule) =>
    present
      .filter((resource) => resource.inModule === inModule)
      .map((resource) => resourceBlock(resource, upstreamOf(resource, present), scenario, version, edit));
  const hasModule = scenario.resources.some(({ inModule }) => inModule);
  const root = [
    rootSources(scenario),
    ...blocks(false),
    hasModule ? moduleCall(scenario, present, version) : '',
    ...outputBlocks(scenario, present),
  ];
  return {
    'main.tf': root.join('\n'),
    ...(hasModule && { 'm/main.tf': [MODULE_SOURCES, ...blocks(true)].join('\n') }),
  };
}

/** The block that the `replace_triggered_by` of an instance names in the second version, with its module. */
export function triggeringBlock(scenario, address) {
  const [module, name] = address.replace(/\[[^[]*]$/, '').split('terraform_data.');
  const present = resourcesOf(scenario, 2);
  const resource = present.find((candidate) => candidate.name === name);
  const block = resource && linkTo(resource, upstreamOf(resource, present)).triggeredBy;
  return block && module + block;
}

/** The names of the blocks that an instance waits for in a version, directly or through others. */
export function blocksBehind(scenario, address, version) {
  const present = resourcesOf(scenario, version);
  const linksOf = (resource) => {
    const upstream = upstreamOf(resource, present);
    const link = linkTo(resource, upstream);
    if (link.dependsOn === 'module.m') return present.filter(({ inModule }) => inModule);
    if (link.input === 'local.outer') return present[0].inModule ? [] : [present[0]];
    return Object.keys(link).length ? [upstream] : [];
  };
  const own = present.find(({ name }) => name === /terraform_data\.(\w+)/.exec(address)[1]);
  const found = new Set(own ? linksOf(own) : []);
  for (const resource of found) for (const next of linksOf(resource)) found.add(next);
  return [...found].map(({ name }) => name);
}

/** The value that a variable, a file or a data source has in a version. */
export const sourceValue = ({ changedSources }, source, version) =>
  `${source}-${changedSources.includes(source) ? version : 1}`;

/** The state that the stack's data source reads. */
export const remoteState = (value) =>
  JSON.stringify({ version: 4, serial: 1, lineage: 'remote', outputs: { value: { value, type: 'string' } } });

export const MODULE_LIST = JSON.stringify({
  Modules: [
    { Key: '', Source: '', Dir: '.' },
    { Key: 'm', Source: './m', Dir: 'm' },
  ],
});

const resourcesOf = ({ resources }, version) =>
  resources.filter(({ life }) => life !== (version === 1 ? 'added' : 'removed'));

const fileCall = ({ isPathComputed }, name = 'value.txt') =>
  isPathComputed ? `file(lower("${name.toUpperCase()}"))` : `file("${name}")`;

const rootSources = (scenario) => `variable "given" { default = "unapproved-default" }
data "terraform_remote_state" "remote" {
  backend = "local"
  config  = { path = "remote.json" }
}
locals {
  variable = var.given
  file     = ${fileCall(scenario)}
  data     = data.terraform_remote_state.remote.outputs.value
  shared   = uuid()
  prefix   = ""
}
`;

const MODULE_SOURCES = ['variable', 'file', 'data', 'shared', 'prefix', 'outer']
  .map((name) => `variable "${name}_in" {}\nlocals { ${name} = var.${name}_in }\n`)
  .join('');

function moduleCall({ moduleSizes: sizes, moduleUuid }, present, version) {
  const [first] = present;
  const comesBefore = first && !first.inModule;
  return `module "m" {
  source      = "./m"
  ${sizes ? `count       = ${sizes[version - 1]}` : ''}
  prefix_in   = "module.m${sizes ? '[${count.index}]' : ''}."
  variable_in = local.variable
  file_in     = local.file
  data_in     = local.data
  shared_in   = ${moduleUuid}
  outer_in    = ${comesBefore ? attributeOf(first, 'id') : '""'}
}
`;
}

function outputBlocks({ outputs, outputBlock }, present) {
  const inRoot = present.filter(({ inModule }) => !inModule);
  const resource = inRoot[outputBlock % inRoot.length];
  return outputs.flatMap((name) => {
    const attribute = { id: 'id', value: 'output.value' }[name];
    const value = attribute ? resource && attributeOf(resource, attribute) : `local.${name}`;
    return value ? `output "${name}" { value = ${value} }\n` : [];
  });
}

/** Links point only backwards, so there is no cycle. */
function upstreamOf(resource, present) {
  const earlier = present.slice(0, present.indexOf(resource));
  return earlier[resource.upstream % earlier.length];
}

function resourceBlock(resource, upstream, scenario, version, edit) {
  const { name, repeat, sizes, trigger, inputChanges, createBeforeDestroy, sharedUuid, hasOwnUuid } = resource;
  const file = resource.callsFile ? fileCall(scenario) : 'local.file';
  const sources = { variable: 'local.variable', data: 'local.data', file };
  const link = linkTo(resource, upstream);
  const size = sizes[version - 1];
  const key = { single: '', count: '[${count.index}]', for_each: '[\\"${each.key}\\"]' }[repeat];
  const literal = edit === 'edit-inputs' ? 'unapproved-input' : `input-${inputChanges ? version : 1}`;
  const scriptLiteral = edit === 'edit-scripts' ? 'unapproved-script' : 'script';
  const ownTrigger = { ...sources, version: `"version-${version}"` }[trigger];
  const triggers = [ownTrigger, link.trigger, resource.hasTimestamp && 'timestamp()'].filter(Boolean);
  const seen = [
    sources[resource.scriptSource],
    sharedUuid === 'script' && 'local.shared',
    scenario.hasScriptFile && fileCall(scenario, 'script.txt'),
  ];
  const lines = [
    repeat === 'count' && `count = ${size}`,
    repeat === 'for_each' && `for_each = toset(${JSON.stringify(['a', 'b'].slice(-size))})`,
    link.dependsOn && `depends_on = [${link.dependsOn}]`,
    triggers.length > 0 && `triggers_replace = [${triggers.join(', ')}]`,
    // A destroy provisioner sees only its own object, so the object carries its address.
    'input = {',
    `  address = "\${local.prefix}terraform_data.${name}${key}"`,
    `  value   = ${joined(literal, sources[resource.inputSource], link.input)}`,
    sharedUuid === 'input' && '  shared  = local.shared',
    hasOwnUuid && '  own     = uuid()',
    '}',
    'lifecycle {',
    createBeforeDestroy && '  create_before_destroy = true',
    hasOwnUuid && '  ignore_changes = [input.own]',
    link.triggeredBy && `  replace_triggered_by = [${link.triggeredBy}]`,
    '}',
    ...provisioner('create', joined(scriptLiteral, ...seen)),
    ...provisioner('destroy', joined(scriptLiteral)),
  ];
  return `resource "terraform_data" "${name}" {\n  ${lines.filter(Boolean).join('\n  ')}\n}\n`;
}

/**
 * A link uses only a value that really changes whenever a plan calls it unknown.
 * So every planned update shows in state, which is all that the oracle sees of it.
 */
function linkTo({ link, inModule }, upstream) {
  if (!upstream || link === 'none') return {};
  if (upstream.inModule !== inModule) return inModule ? { input: 'local.outer' } : { dependsOn: 'module.m' };
  const block = `terraform_data.${upstream.name}`;
  return {
    depends_on: { dependsOn: block },
    input: { input: attributeOf(upstream, upstream.inputChanges ? 'output.value' : 'id') },
    triggers_replace: { trigger: attributeOf(upstream, 'id') },
    replace_triggered_by: { triggeredBy: block },
  }[link];
}

function attributeOf({ name, repeat }, attribute) {
  if (repeat === 'single') return `terraform_data.${name}.${attribute}`;
  return `join(",", [for one in terraform_data.${name} : one.${attribute}])`;
}

const joined = (literal, ...expressions) =>
  `"${[literal, ...expressions.filter(Boolean).map((text) => `\${${text}}`)].join(' ')}"`;

const provisioner = (phase, seen) => [
  'provisioner "local-exec" {',
  phase === 'destroy' && '  when = destroy',
  '  command = ". $PROVISIONER"',
  `  environment = { PHASE = "${phase}", ADDRESS = self.input.address, ID = self.id, SEEN = ${seen} }`,
  '}',
];
