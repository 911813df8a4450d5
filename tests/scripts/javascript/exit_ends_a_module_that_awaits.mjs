async function main() {
  console.log('usage');
  process.exit(3);
}
await main().catch(() => console.log('caught'));
