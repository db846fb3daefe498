#!/bin/sh
# Prints a saved plan and its repairs, for Atlantis or tfcmt to post as a comment.
# Both tools search the text for terraform's phrases, such as "No changes", to decide what a plan does.
# Usage: show-plan.sh PLANFILE
set -eu
plan=$(mktemp)
trap 'rm -f "$plan"' EXIT
# Prefer the name tf-heal. tenv installs another program named `tf`, which shows no repairs.
tf=$(command -v tf-heal || echo tf)
errors=$("$tf" show -no-color "$1" 2>&1 >"$plan") || { printf '%s\n' "$errors"; exit 1; }
# tf prints the repairs, the warnings and what it could not check on stderr, after anything that terraform logs there.
notes=$(printf '%s\n' "$errors" | sed -n '/^tf: /,$p')
if [ -z "$notes" ]; then
  cat "$plan"
  exit
fi

# Print them as a warning. tfcmt shows a warning in full, up to the next line of dashes.
printf 'Warning: Review what tf has found, too.\n%s\n\n----------\n' "$notes"
# Reword "No changes" and "0 to add, 0 to change, 0 to destroy".
# Both would mark the pull request as having nothing to apply.
sed -E -e 's/^No changes\..*/Plan: 0 changes in the configuration. See what tf has found./' \
  -e 's/^(Plan: [0-9]+ to import), 0 to add, 0 to change, 0 to destroy\./\1./' "$plan"
