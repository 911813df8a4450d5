script=$(dirname "$0")/scripts/report.py
uv run --with requests --no-project "$script" uv
uv run python "$script" uv python
env NAME=value python3 "$script" env
echo a b | xargs -n1 python3 "$script"
touch found && find . -name found -exec python3 "$script" {} \;
timeout 20 python3 "$script" timeout
exec python3 "$script" exec
echo unreachable
