// The two shell scripts through which a run is watched and disturbed. Both act on counts, never on a clock.
// They find the run's folder in $RUN, and append what happens to $RUN/log, with tabs between the fields.
import { fileURLToPath } from 'node:url';

const WRITER = fileURLToPath(new URL('other-writer.js', import.meta.url));

// With noclobber, making a file is an atomic claim of its number.
const HELPERS = `
log() { (IFS='\t'; printf '%s\\n' "$*" >> "$RUN/log"); }
take_number() { set -C; number=1; until true 2> /dev/null > "$RUN/counts/$1.$number"; do number=$((number + 1)); done; set +C; }
signal_tf() { read -r pid < "$RUN/tf.pid"; kill -s "\${1#SIG}" "$pid"; }
`;

/** What every provisioner runs. Each failure has a phase, an address and the outcomes of its first tries. */
export function provisionerScript(failures) {
  const cases = failures.map(
    ({ phase, address, outcomes }, index) =>
      `  '${phase} ${address}') take_number failure${index}; set -- ${outcomes.join(' ')} ;;`,
  );
  return `${HELPERS}
set --
number=1
case "$PHASE $ADDRESS" in
${cases.join('\n')}
esac
eval "outcome=\\\${$number:-ok}"
log script "$PHASE" "$ADDRESS" "$ID" "$outcome" "$SEEN"
case $outcome in
  ok) exit 0 ;;
  known) exit 7 ;;
  SIG*) log event "$outcome"; signal_tf "$outcome"; sleep 10 ;;
esac
exit 3
`;
}

/** What tf takes for terraform. It keeps a copy of state, lets the events that are due happen, and hands over. */
export function shimScript({ binary, events, stateFile, otherWorkspace, untouchedAddress = '', orphan }) {
  const write = (address) => `'${process.execPath}' '${WRITER}' '${stateFile}' '${address}'`;
  const commandFor = (kind) => {
    if (kind.startsWith('SIG')) return `signal_tf ${kind}`;
    if (kind === 'writer-adds') return write('');
    if (kind === 'writer-updates') return write(untouchedAddress);
    if (kind === 'workspace') return `printf ${otherWorkspace} > "$RUN/work/.terraform/environment"`;
    return `cp -R "$RUN/${kind}/." "$RUN/work"`;
  };
  const due = events.map(
    ({ kind, before }) => `  case $moments in *'<${before}>'*) log event ${kind}; ${commandFor(kind)} ;; esac`,
  );
  return `#!/bin/sh
${HELPERS}
for subcommand; do case $subcommand in -*) ;; *) break ;; esac; done
[ "$subcommand" = apply ] && take_number copy && [ -f '${stateFile}' ] && cp '${stateFile}' "$RUN/states/$number"
log command "$subcommand" $$ "$*"
if [ -f "$RUN/counts/applied" ]; then
  take_number any; moments="<any $number>"
  take_number "$subcommand"; moments="$moments<$subcommand $number>"
${due.join('\n')}
fi
[ "$subcommand" = apply ] && true > "$RUN/counts/applied"
${orphan ? failRefresh(orphan, stateFile) : ''}
exec '${binary}' "$@"
`;
}

/** Fails any plan that would refresh the object, be it in the real state or in a copy. */
function failRefresh({ address, id }, stateFile) {
  const diagnostic = { severity: 'error', summary: 'orphaned object', detail: '', address };
  return `state='${stateFile}'; refreshes=yes; json=
for word; do case $word in -state=*) state=\${word#-state=} ;; -refresh=false) refreshes= ;; -json) json=yes ;; esac; done
if [ "$subcommand" = plan ] && [ "$refreshes" ] && grep -q '"id": *"${id}"' "$state"; then
  if [ "$json" ]; then printf '%s\\n' '${JSON.stringify({ '@level': 'error', type: 'diagnostic', diagnostic })}'
  else printf '\\nError: orphaned object\\n\\n  with %s,\\n  on main.tf line 1:\\n\\n' '${address}' >&2; fi
  exit 1
fi`;
}
