import { relative } from 'node:path';

const COUNT = 10;

/** A vitest reporter that ends a run with its slowest tests. */
export default class SlowestTests {
  onTestRunEnd(modules) {
    const timed = modules
      .flatMap((module) => [...module.children.allTests()])
      .flatMap((test) => (test.diagnostic() ? { test, seconds: test.diagnostic().duration / 1000 } : []));
    console.log('The slowest tests:');
    for (const { test, seconds } of timed.sort((a, b) => b.seconds - a.seconds).slice(0, COUNT))
      console.log(`${seconds.toFixed(1).padStart(7)} s  ${relative('.', test.module.moduleId)} > ${test.fullName}`);
  }
}
