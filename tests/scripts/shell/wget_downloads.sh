wget -qO- "$ECHO_URL/redirect" | jq -r .target
wget -q -P folder "$ECHO_URL/saved.json" && jq -r .method folder/saved.json
wget -q "$ECHO_URL/status/404" || echo "failed $?"
