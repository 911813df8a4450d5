#!/usr/bin/env bash
# Counts the words in a text file.
set -euo pipefail

if [ $# -ne 1 ]; then
  echo "usage: count.sh FILE" >&2
  exit 2
fi
wc -w < "$1" | tr -d ' '
