#!/bin/sh
# Usage: try.sh SKILLCELL. Has an installed Skillcell do a small job in each language, with a new state and no network.
set -eu

skillcell=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export SKILLCELL_HOME="$scratch/state" SKILLCELL_SECRET_STORE=file
mkdir "$scratch/work" "$scratch/totals"
cd "$scratch/work"

printf -- '---\nname: totals\ndescription: Adds up the sales.\n---\nRun total.py.\n' >../totals/SKILL.md
echo 'import csv, sys; print(sum(int(row[1]) for row in csv.reader(open(sys.argv[1]))))' >../totals/total.py
printf 'north,19\nsouth,23\n' >sales.csv

"$skillcell" install ../totals --yes --allow-read . >/dev/null
total=$("$skillcell" exec totals total.py sales.csv)
"$skillcell" call office docx --args "{\"path\": \"report.docx\", \"markdown\": \"Sales were $total.\"}" >/dev/null
"$skillcell" call office text --args '{"path": "report.docx"}' | grep 'Sales were 42'
"$skillcell" call shell run --args '{"command": "sort -r sales.csv | head -n 1; node -p 6*7+1"}' | tr -d '\n' | grep 'south,23.*43'
