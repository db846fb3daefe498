// Loaded into tf with --require. Once tf has said that it waits, it stands still until the test writes ../resume.
const { existsSync } = process.getBuiltinModule('node:fs');

const resume = `${process.cwd()}/../resume`;
const write = process.stderr.write.bind(process.stderr);

process.stderr.write = (chunk, ...rest) => {
  const result = write(chunk, ...rest);
  if (String(chunk).includes('Waiting'))
    while (!existsSync(resume)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  return result;
};
