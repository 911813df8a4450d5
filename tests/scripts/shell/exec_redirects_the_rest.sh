cat >logged.sh <<'SCRIPT'
echo before
exec > >(tee log) 2>&1
echo out
echo error >&2
exit 5
SCRIPT
bash logged.sh || echo "status $?"
cat log
exec 3>&1 >quiet
echo hidden
exec >&3
echo "quiet has: $(cat quiet)"
