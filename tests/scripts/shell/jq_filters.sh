json='{"items":[{"name":"b","size":2},{"name":"a é","size":1.5}]}'
jq -r '.items | sort_by(.name)[] | "\(.name | @uri)\t\(.size)"' <<<"$json"
jq -n --arg text 'say "hi"' --argjson count 2 '{$text, $count}'
echo "$json" | jq -e '.missing' || echo "status $?"
jq -Rs 'split("\n") | map(select(length > 0))' -c
