wget -qO- "$ECHO_URL/redirect" | jq -r .target
wget -q -P folder "$ECHO_URL/saved.json" && jq -r .method folder/saved.json
wget -q "$ECHO_URL/status/404" || echo "failed $?"
wget -q "$ECHO_URL/status/401" || echo "failed $?"
wget -q --spider "$ECHO_URL/status/200" 2>&1 && echo exists
wget -S --spider "$ECHO_URL/status/200" 2>&1 | head -n 1
wget -P folder "$ECHO_URL/saved.json" 2>&1
echo part >200
wget -qc "$ECHO_URL/status/200" && cat 200 && echo
