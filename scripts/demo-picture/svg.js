const CELL = { width: 8.4, height: 18 };
const PADDING = 14;
const COLOURS = ['#8b949e', '#ff7b72', '#56d364', '#e3b341', '#79c0ff', '#d2a8ff', '#56d4dd', '#f0f6fc'];
const TITLE =
  'tf apply fails with RoleAssignmentExists. tf asks, deletes the duplicate role assignment, and finishes the apply.';

/** The frames stand side by side, like a strip of film, and CSS moves the strip. A README may not run a script. */
export function toSvg(frames, { columns, rows }) {
  const [width, height] = [Math.ceil(columns * CELL.width) + 2 * PADDING, rows * CELL.height + 2 * PADDING];
  // Most rows are in many frames, so each is drawn once.
  const ids = new Map();
  const idOf = (row) => ids.get(row) ?? ids.set(row, `r${ids.size}`).get(row);
  const place = (runs, row) => (runs.length ? `<use href="#${idOf(toRow(runs))}" y="${row * CELL.height}"/>` : '');
  const strip = frames.map(
    (frame, at) => `<g transform="translate(${at * width})">${frame.rows.map(place).join('')}</g>`,
  );

  const startOf = (at) => frames.slice(0, at).reduce((sum, { duration }) => sum + duration, 0);
  const [total, show] = [startOf(frames.length), (at) => `transform: translateX(${-at * width}px)`];
  const steps = frames.map((_, at) => `${((100 * startOf(at)) / total).toFixed(2)}% { ${show(at)} }`);
  const longest = frames.findIndex(({ duration }) => frames.every((other) => other.duration <= duration));
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">
<title>${TITLE}</title>
<style>
text { font: 14px ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace; fill: #d1d7e0; white-space: pre }
.bold { font-weight: bold } .dim { opacity: 0.65 }
${COLOURS.map((colour, index) => `.c${index} { fill: ${colour} }`).join(' ')}
#strip { ${show(longest)}; animation: play ${total}ms step-end infinite }
@media (prefers-reduced-motion) { #strip { animation: none } }
@keyframes play { ${steps.join(' ')} 100% { ${show(frames.length - 1)} } }
</style>
<defs>
${[...ids].map(([row, id]) => `<g id="${id}">${row}</g>`).join('\n')}
</defs>
<rect width="${width}" height="${height}" rx="8" fill="#0d1117"/>
<g transform="translate(${PADDING} ${PADDING + 13})"><g id="strip">
${strip.join('\n')}
</g></g>
</svg>
`;
}

/** Each run is fitted to its cells, whichever font the reader has. */
const toRow = (runs) =>
  runs
    .map(({ column, style, text }) => {
      const [x, length] = [column, text.length].map((cells) => (cells * CELL.width).toFixed(1));
      const escaped = text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
      return `<text x="${x}" textLength="${length}"${style && ` class="${style}"`}>${escaped}</text>`;
    })
    .join('');
