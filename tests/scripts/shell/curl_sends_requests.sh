show() { jq -c "[.method, .target, .body, $1]"; }
curl -sS -H 'X-Name: value' -u me:secret "$ECHO_URL/a?b=1" | show '.headers["x-name"], .headers.authorization'
curl -s -X PUT -d a=1 -d b=2 "$ECHO_URL/form" | show '.headers["content-type"]'
curl -sG --data-urlencode 'q=a&b/é' "$ECHO_URL/search" | show 0
curl -s --json '{"a":1}' "$ECHO_URL/json" | show '.headers["content-type"]'
curl -s --data-binary @- -H 'Connection: close' "$ECHO_URL/input" | show 0
echo content >note.txt
curl -s -F name=value -F file=@note.txt "$ECHO_URL/upload" | jq -r .body | tr -d '\r' | grep -v '^--'
curl -s -b a=1 -b b=2 "$ECHO_URL/cookies?filter\[x\]=1" | show '.headers.cookie'
curl -sL -X PUT -d a=1 "$ECHO_URL/redirect" | show 0
curl -sL --post302 -d a=1 "$ECHO_URL/redirect" | show 0
curl -s "$ECHO_URL/a b" || echo "failed $?"
curl -s -F 'text=a;b' "$ECHO_URL/upload" 2>&1 || echo "failed $?"
