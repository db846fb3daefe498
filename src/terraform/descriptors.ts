import { fstatSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { listDirectory } from '../support/files.js';

const IS_LINUX = process.platform === 'linux';
const MOST_LINKS = 8;
const DESCRIPTOR = /^\/(?:dev|proc\/\d+(?:\/task\/\d+)?)\/fd\/\d+$/;

interface Descriptor {
  number: number;
  /** What it is open on. Two descriptors of one pipe have the same. */
  target: string;
  isPipe: boolean;
}

// The launcher and the code that it loads later each bundle this file. Only the launcher runs before tf opens its own.
const shared = globalThis as { tfHealInherited?: Descriptor[] };
const inherited = (shared.tfHealInherited ??= process.platform === 'win32' ? [] : findInherited());

/**
 * What follows stderr in the `stdio` of a child: each descriptor that tf was started with, under the same number.
 * Node would close those below 16, which is where zsh puts `<(…)`.
 */
export function listInheritedStdio(): (number | 'ignore')[] {
  // One that a preloaded module had open for a moment may be closed by now, or stand for something else.
  const isStillOpen = ({ number, target }: Descriptor) => describe(number)?.target === target;
  const numbers = new Set(inherited.filter(isStillOpen).map(({ number }) => number));
  return Array.from({ length: Math.max(2, ...numbers) - 2 }, (_, at) => (numbers.has(at + 3) ? at + 3 : 'ignore'));
}

/** Whether this text ends in the name of a pipe that tf was started with, as `key=<(…)` does. */
export function namesInheritedPipe(text: string): boolean {
  return inherited.some(({ number, isPipe }) => isPipe && endsInNameOf(number, text));
}

/**
 * Where a path leads, if that is a descriptor: `/dev/stdout`, `/dev/fd/1`, or a link to either. On Linux the answer
 * holds tf's process id, so it means tf's descriptor to a child as well.
 */
export function resolveDescriptor(name: string): string | undefined {
  try {
    for (let path = resolve(name), links = 0; links < MOST_LINKS; links++) {
      path = join(realpathSync.native(dirname(path)), basename(path));
      if (DESCRIPTOR.test(path)) return path;
      path = resolve(dirname(path), readlinkSync(path));
    }
  } catch {
    // It is an ordinary file, or is missing.
  }
  return undefined;
}

/** All that is open, less what Node opened for itself. */
function findInherited(): Descriptor[] {
  const open = listDirectory('/dev/fd').flatMap((name) => (Number(name) > 2 && describe(Number(name))) || []);
  // On macOS nothing tells Node's pipes and event queues from an inherited pipe.
  if (!IS_LINUX) return open.filter(({ number, isPipe }) => !isPipe || isNamed(number));
  const own = new Set(open.filter((one) => isNodesOwn(one, open)).map(({ target }) => target));
  return open.filter(({ target }) => !own.has(target));
}

/** An event queue, or a pipe of which tf holds both ends. The mode of a link says whether that end reads or writes. */
function isNodesOwn({ number, target, isPipe }: Descriptor, open: Descriptor[]): boolean {
  const modeOf = (end: number) => lstatSync(`/dev/fd/${end}`, { throwIfNoEntry: false })?.mode;
  const isOtherEnd = (other: Descriptor) =>
    other.number > number && other.target === target && modeOf(other.number) !== modeOf(number);
  return isPipe ? open.some(isOtherEnd) : target.startsWith('anon_inode:');
}

function describe(number: number): Descriptor | undefined {
  try {
    // Reading a link takes a fraction of the time, and every command pays for this.
    const link = IS_LINUX ? readlinkSync(`/dev/fd/${number}`) : undefined;
    if (link && !link.startsWith('/')) return { number, target: link, isPipe: link.startsWith('pipe:') };
    const stats = fstatSync(number);
    return { number, target: String(stats.ino), isPipe: stats.isFIFO() };
  } catch {
    // It has been closed, as the one that listed them has.
    return undefined;
  }
}

function isNamed(number: number): boolean {
  return [...process.argv, ...Object.values(process.env)].some((text = '') => endsInNameOf(number, text));
}

function endsInNameOf(number: number, text: string): boolean {
  return text.endsWith(`/dev/fd/${number}`) || text.endsWith(`/proc/self/fd/${number}`);
}
