# Bash 5.2 would join the first two lines, and lose the last.
printf 'caf\xe9\nb\nth\xe9\n' > f
while IFS= read -r line; do echo "<$line>"; done < f 2> warnings | od -An -c
grep -c 'not UTF-8' warnings
