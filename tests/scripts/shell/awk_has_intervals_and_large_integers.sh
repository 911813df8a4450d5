# Debian's mawk lacks both, so the stored output is gawk's.
printf '%s\n' 'in 2024' 'in 24' | awk '/\s[0-9]{4}$/'
printf '%s\n' 3000000000 2000000000 | awk '{ sum += $1 } END { printf "%d\n", sum }'
