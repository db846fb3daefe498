import xterm from '@xterm/headless';

/** What the screen shows after each piece of output. A row is a list of runs of text in one style. */
export async function toFrames(pieces, { columns, rows }) {
  const terminal = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
  const frames = [];
  for (const { text, duration } of pieces) {
    await new Promise((done) => terminal.write(text, done));
    const { active } = terminal.buffer;
    frames.push({
      duration,
      rows: Array.from({ length: rows }, (_, row) => toRuns(active.getLine(active.baseY + row))),
    });
  }
  return frames;
}

function toRuns(line) {
  const runs = [];
  for (let column = 0; column < line.length; column++) {
    const cell = line.getCell(column);
    const marks = [cell.isFgPalette() && `c${cell.getFgColor() % 8}`, cell.isBold() && 'bold', cell.isDim() && 'dim'];
    const style = marks.filter(Boolean).join(' ');
    if (runs.at(-1)?.style !== style) runs.push({ column, style, text: '' });
    runs.at(-1).text += cell.getChars() || ' ';
  }
  return runs.map((run) => ({ ...run, text: run.text.trimEnd() })).filter(({ text }) => text);
}
