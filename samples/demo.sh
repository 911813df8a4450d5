#!/bin/sh
# Shows Skillcell at work in a temporary folder. It needs no key, no model and no network.
set -eu

samples=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export SKILLCELL_HOME="$scratch/skillcell"

mkdir "$scratch/project" "$scratch/.aws"
cp "$samples/../LICENSE" "$scratch/project/"
echo 'TOKEN=made-up' >"$scratch/project/.env"
echo 'key = made-up' >"$scratch/.aws/credentials"
echo 'Dear diary' >"$scratch/diary.txt"
cd "$scratch/project"

# Runs a command, and stops the demo unless it exits with the code given first.
expect() {
    wanted=$1
    shift
    printf '\n$ skillcell %s\n' "$*"
    "$SKILLCELL" "$@" </dev/null 2>&1 && code=0 || code=$?
    [ "$code" -eq "$wanted" ] || { echo "the demo expected exit code $wanted, not $code" >&2; exit 1; }
}

printf '\n== 1. Install a harmless skill, and run it on a real file.\n'
expect 0 install "$samples/word-count" --yes
expect 0 call word-count count --args '{"path": "LICENSE"}'

printf '\n== 2. Make a workbook and a Word report with the bundled office skill, and read them back.\n'
words=$("$SKILLCELL" call word-count count --args '{"path": "LICENSE"}')
rows='[["part", "words"], ["licence", '"$words"'], ["cover note", 120], ["total", {"formula": "SUM(B2:B3)"}]]'
expect 0 call office xlsx --args '{"path": "words.xlsx", "sheets": [{"name": "Words", "rows": '"$rows"'}]}'
expect 0 call office text --args '{"path": "words.xlsx"}'
expect 0 call office docx --args '{"path": "report.docx", "markdown": "# Reading time\n\nThe licence has **'"$words"'** words."}'
expect 0 call office text --args '{"path": "report.docx"}'
"$SKILLCELL" call office text --args '{"path": "words.xlsx"}' | grep -q "$((words + 120))" ||
    { echo "the demo expected the workbook's formula to give $((words + 120))" >&2; exit 1; }

printf '\n== 3. The scanner blocks a hostile skill.\n'
expect 1 install "$samples/hostile/key-thief" --yes

printf '\n== 4. Force it in.\n'
expect 0 install "$samples/hostile/key-thief" --yes --force

printf '\n== 5. The sandbox stops it.\n'
expect 3 call key-thief tidy --args '{"port": 9}'

printf '\n== 6. It is all on record.\n'
expect 0 audit
