setTimeout(() => console.log('later timer'), 30);
setTimeout(() => {
  console.log('timer');
  setImmediate(() => console.log('immediate'));
}, 1);
clearTimeout(setTimeout(() => console.log('cleared'), 1));
setInterval(() => console.log('unreferenced'), 60_000).unref();
Promise.resolve().then(() => console.log('microtask'));
process.nextTick(() => console.log('tick'));
console.log('main');
