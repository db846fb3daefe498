import { TF } from '../support/bed.js';
import { observe } from './evidence.js';
import { injectFault, listWrites } from './faults.js';
import { firstExitOf, readLog, save, withSite } from './site.js';

/**
 * Applies a change with plain terraform and no fault. Any change but a create starts from `created`, which is the
 * clean run of the configuration's create.
 */
export function playClean({ configuration, change }, created) {
  const start = created?.end;
  return withSite({ configuration, change }, start, async (bed) => {
    const flags = ['-no-color', ...flagsOf(change)];
    const run = await observe(bed, () => bed.arrange(['apply', '-auto-approve', ...flags]));
    const clean = { ...run, configuration, change, writes: listWrites(bed.azure.requests), start, end: save(bed) };
    // A change that never settles is a fault of the simulator, and would blur every comparison.
    await bed.arrange(['plan', '-detailed-exitcode', ...flags]);
    return clean;
  });
}

/** Applies the same change with tf, and one write fails. */
export function playCase(one, clean, program = TF) {
  return withSite(one, clean.start, async (bed) => {
    const isSaved = one.approval === 'saved-plan';
    if (isSaved) await bed.arrange(['plan', '-out=approved.tfplan', ...flagsOf(one.change)]);
    const approval = isSaved ? ['approved.tfplan'] : ['-auto-approve', ...flagsOf(one.change)];
    const args = ['apply', '-no-color', `--heal=${one.mode}`, ...approval];

    let fault;
    const run = await observe(bed, () => {
      fault = injectFault(bed, one);
      return bed.spawn(process.execPath, [program, ...args]).finished;
    });
    const { request } = clean.writes[one.write - 1];
    if (fault.hit !== request)
      throw new Error(`The fault was meant for ${request}, and met ${fault.hit ?? 'nothing'}:\n${run.stderr}`);
    const stopCode = bed.journal().at(-1)?.stop?.code;
    return { ...run, args, text: bed.read('main.tf'), log: readLog(bed), firstExit: firstExitOf(bed), stopCode };
  });
}

const flagsOf = (change) => (change === 'destroy' ? ['-destroy'] : []);
