setTimeout(() => console.log('timer'), 50);
await Promise.resolve();
try {
  process.exit(4);
} catch {
  console.log('caught');
} finally {
  console.log('finally');
}
