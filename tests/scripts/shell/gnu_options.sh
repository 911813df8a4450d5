set -e
echo one >a
ls -l a | awk '{ print $5, $9 }'
ls -l missing 2>/dev/null || echo "status $?"
diff -u --label old --label new <(seq 2) <(seq 3) || echo "status $?"
mkdir -p -m 700 private && ls
date -u -d '2024-01-31 +1 day' +%F
date -u -d '2024-01-31 2 days ago' +%F
