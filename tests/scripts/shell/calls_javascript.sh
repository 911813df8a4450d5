script=$(dirname "$0")/scripts/report.js
node "$script" direct
echo "$(npx -y bun "$script" captured)"
node -e 'process.exit(4)' || echo "status $?"
