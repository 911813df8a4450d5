bash -c 'echo "$0 $1"' name first
sh -ec 'false; echo unreachable' || echo "errexit $?"
bash -u -c 'echo "$unset"' 2>/dev/null || echo "nounset"
bash -o pipefail -c 'false | true' || echo "pipefail $?"
bash -xc 'echo traced' 2>&1
echo 'echo "piped $1"' | bash -s -- argument
/bin/sh -c 'echo by path'
