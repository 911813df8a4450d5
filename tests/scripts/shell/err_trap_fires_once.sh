trap 'echo "failed with $?"' ERR
trap 'echo leaving' EXIT
echo text | grep other | wc -l
grep other <<<text
timeout 5 true
echo done
