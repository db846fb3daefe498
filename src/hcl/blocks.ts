import { isRecord } from '../support/json.js';
import { type Expression, literal, opaque } from './expression.js';
import { childrenOf, noteSyntax, parse, type Syntax, textOf } from './parser.js';
import { nameOf, parseTemplate, readExpression, readString } from './read-expression.js';

export interface Block {
  type: string;
  labels: string[];
  attributes: Map<string, Expression>;
  blocks: Block[];
  /** The parser could not read all of it, so attributes and blocks may be missing. */
  hasError: boolean;
}

/** JSON does not tell a label from an attribute, so it takes a list of how many labels each block has. */
const LABELS = new Map(
  Object.entries({ provider: 1, variable: 1, output: 1, locals: 0, resource: 2, data: 2, ephemeral: 2, module: 1 }),
);

/** A configuration or variable file, in either syntax, as one block. */
export function readSource(name: string, text: string): Block {
  const source = text.replace(/^\ufeff/, '');
  if (!name.endsWith('.json')) return readNative(source);
  let json: unknown;
  try {
    json = JSON.parse(source);
  } catch {
    return { type: 'file', labels: [], attributes: new Map(), blocks: [], hasError: true };
  }
  const isConfiguration = /\.(?:tf|tofu)\.json$/.test(name);
  const blocks = isConfiguration ? entriesOf(json).flatMap(([type, value]) => readJsonBlocks(type, [], value)) : [];
  const attributes = isConfiguration ? new Map<string, Expression>() : readJsonAttributes(json, literal);
  return { type: 'file', labels: [], attributes, blocks, hasError: false };
}

/** Every expression in a block, at any depth. */
export const expressionsIn = ({ attributes, blocks }: Block): Expression[] => [
  ...attributes.values(),
  ...blocks.flatMap(expressionsIn),
];

function readNative(source: string): Block {
  const file = readBlock(parse(source), 'file', []);
  if (!file.hasError) return file;
  // After an error the parser may give up on the rest. Block by block, only the one with the error is lost.
  const pieces = source.split(/(?<=^\}\r?\n)/m).map((piece) => readBlock(parse(piece), 'file', []));
  const attributes = new Map(pieces.flatMap((piece) => [...piece.attributes]));
  return { ...file, attributes, blocks: pieces.flatMap(({ blocks }) => blocks) };
}

function readBlock(node: Syntax, type: string, labels: string[]): Block {
  const block: Block = { type, labels, attributes: new Map(), blocks: [], hasError: node.hasError };
  for (const member of membersOf(node)) {
    if (member.type === 'block') {
      const [name = '', ...names] = member.children.flatMap(readLabel);
      block.blocks.push(readBlock(member, name, names));
    } else {
      const values = childrenOf(member, 'expression').map(readExpression);
      block.attributes.set(nameOf(member), values[0] && !member.hasError ? values[0] : opaque(values));
    }
  }
  return noteSyntax(block, node);
}

function membersOf(node: Syntax): Syntax[] {
  return node.children.flatMap((child) => {
    if (child.type === 'body' || child.type === 'ERROR') return membersOf(child);
    return child.type === 'block' || child.type === 'attribute' ? [child] : [];
  });
}

function readLabel(node: Syntax): string[] {
  if (node.type === 'identifier') return [textOf(node)];
  return node.type === 'string_lit' ? [readString(node)] : [];
}

function readJsonBlocks(type: string, labels: string[], value: unknown): Block[] {
  if (!LABELS.has(type)) return [];
  if (Array.isArray(value)) return value.flatMap((item) => readJsonBlocks(type, labels, item));
  if (labels.length !== LABELS.get(type))
    return entriesOf(value).flatMap(([label, item]) => readJsonBlocks(type, [...labels, label], item));
  // In a variable block, as in a variable file, "${…}" is only text.
  const attributes = readJsonAttributes(value, type === 'variable' ? literal : parseTemplate);
  return [{ type, labels, attributes, blocks: [], hasError: false }];
}

function readJsonAttributes(body: unknown, readText: (text: string) => Expression): Map<string, Expression> {
  const readValue = (value: unknown): Expression => {
    if (typeof value === 'string') return readText(value);
    if (typeof value === 'number' || typeof value === 'boolean' || value === null) return literal(value);
    if (Array.isArray(value)) return { kind: 'tuple', items: value.map(readValue) };
    return { kind: 'object', entries: entriesOf(value).map(([key, item]) => [readText(key), readValue(item)]) };
  };
  // An attribute named "//" is a comment.
  return new Map(entriesOf(body).flatMap(([name, value]) => (name === '//' ? [] : [[name, readValue(value)]])));
}

const entriesOf = (value: unknown) => Object.entries(isRecord(value) ? value : {});
