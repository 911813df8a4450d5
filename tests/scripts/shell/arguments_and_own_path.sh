#!/usr/bin/env bash
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
printf '[%s]\n' "$#" "$@" "$(basename "$0")"
[[ "${BASH_SOURCE[0]}" == "$0" ]] && echo "run, not sourced"
source "$here/lib/greet.sh"
greet "$2"
exit 3
