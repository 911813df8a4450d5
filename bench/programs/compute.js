// Usage: compute.js WORK SIZE. compute.py does the same work.

function calls(size) {
  return size < 2 ? size : calls(size - 1) + calls(size - 2);
}

function loops(size) {
  const isPrime = new Array(size).fill(true);
  let count = 0;
  for (let number = 2; number < size; number++) {
    if (!isPrime[number]) continue;
    count++;
    for (let multiple = number * number; multiple < size; multiple += number) isPrime[multiple] = false;
  }
  return count;
}

function words(size) {
  const text = Array.from({ length: size }, (_, number) => `Word${(number * 7919) % 5003}`).join(" ");
  const counts = new Map();
  for (const word of text.toLowerCase().split(" ")) counts.set(word, (counts.get(word) ?? 0) + 1);
  return [...counts].sort().reduce((sum, [word, count]) => sum + word.length * count, 0);
}

function json(size) {
  const rows = Array.from({ length: size }, (_, id) => ({ id, name: `user${id}`, tags: ["a", "b"] }));
  return JSON.parse(JSON.stringify(rows)).reduce((sum, row) => sum + row.id + row.name.length, 0);
}

console.log({ calls, loops, words, json }[process.argv[2]](Number(process.argv[3])));
