mkdir folder
true | cat
printf '' | grep -c .
awk 'BEGIN { print 6 * 7 }'
jq -n --arg input x '{input: $input}' -c
IFS= read -r first
echo "first: $first"
echo "rest: $(tr a-z A-Z)"
read -r more || echo "no more"
