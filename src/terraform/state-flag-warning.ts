const SUMMARY = 'Deprecated flag: -state';
const COLOURS = '(?:\\x1b\\[\\d+m)*';
const toBytes = (text: string) => Buffer.from(text).toString('latin1');

const SHAPES = [
  `^\\{.*"summary":"${SUMMARY}".*\\n`,
  `^${COLOURS}${toBytes('╷')}.*\\n.*${SUMMARY}[^]*?${toBytes('╵')}.*\\n`,
  `^\\nWarning: ${SUMMARY}\\n\\nUse [^]*?storage\\n`,
  // Under -compact-warnings, alone and then among others.
  `^\\n${COLOURS}Warnings:.*\\n\\n${COLOURS}- ${SUMMARY}\\n\\nTo see .*\\n`,
  `- ${SUMMARY}\\n`,
];
const WARNING = new RegExp(SHAPES.join('|'), 'm');

/**
 * A plan in a temporary copy is given its state by `-state`, against which terraform warns. The user never gave that flag.
 * Terraform prints the warning before all else and in one write, so it lies within one chunk.
 */
export function dropStateFlagWarning(chunk: Buffer): Buffer {
  return chunk.includes(SUMMARY) ? Buffer.from(chunk.toString('latin1').replace(WARNING, ''), 'latin1') : chunk;
}
