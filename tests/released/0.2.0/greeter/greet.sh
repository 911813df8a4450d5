echo run >> "$HOME/runs"
echo "hello $(wc -l < "$HOME/runs")"
