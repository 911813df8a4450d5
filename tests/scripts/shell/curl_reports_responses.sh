curl -s -w ' %{http_code}\n' "$ECHO_URL/status/404"
curl -sSf "$ECHO_URL/status/500" 2>&1 || echo "failed $?"
curl -s -o /dev/null -w '%{http_code}\n' "$ECHO_URL/redirect"
curl -fsSL --max-time 20 --retry 1 "$ECHO_URL/redirect" | jq -r .target
curl -s -D headers -o body "$ECHO_URL/status/201" && head -n 1 headers | cut -d' ' -f2 && cat body && echo
curl -sO "$ECHO_URL/saved.json" && jq -r .method saved.json
curl -si "$ECHO_URL/echo" | grep -ci '^content-type: application/json'
curl -sI "$ECHO_URL/status/200" | head -n 1 | cut -d' ' -f2
curl -si "$ECHO_URL/echo" | grep -c '^Content-Type: '
curl -sL -d a=1 -o /dev/null -w '%{method} %{num_redirects}\n' "$ECHO_URL/redirect"
curl -s -w '%{time_connect}' "$ECHO_URL/echo" 2>&1 || echo "failed $?"
curl -s -C - -o whole "$ECHO_URL/status/200"
curl -s -C - -o whole "$ECHO_URL/status/416" && cat whole && echo
curl -s -C - -o whole "$ECHO_URL/status/200" || echo "failed $?"
