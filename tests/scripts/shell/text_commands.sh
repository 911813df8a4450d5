printf 'pear,3\napple,10\nfig,2\napple,1\n' >fruit.csv
sort -t, -k2,2n fruit.csv | cut -d, -f1 | paste -sd' '
awk -F, '{ sum[$1] += $2 } END { print sum["apple"] }' fruit.csv
sed -i -E 's/^(fig),/\U\1,/' fruit.csv
grep -n '[A-Z]' fruit.csv
cut -d, -f1 fruit.csv | LC_ALL=C sort | uniq -c | tail -n 2
echo -n hello | sha256sum
echo 'scale=2; 10/4' | bc
TZ=Asia/Tokyo date -d @0 '+%F %H:%M'
