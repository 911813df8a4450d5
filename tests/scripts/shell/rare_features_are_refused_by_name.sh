for line in 'coproc cat' 'read -t 0' 'mapfile -C show' 'exec -a name true' 'pushd +1' 'env -S true' '[ -O . ]' \
  'set -o posix' 'printf %a 1' 'printf %4294967296s a' 'echo > /dev/tcp/localhost/1'; do
  if said=$(eval "$line" 2>&1); then echo "accepted: $line"; else echo "${said#*line [0-9]: }"; fi
done
printf '%.2147483647s\n' 'a precision only cuts text'
awk 'BEGIN { printf "%4294967295s", 1 }' 2>&1 || true
