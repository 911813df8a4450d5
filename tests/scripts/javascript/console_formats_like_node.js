class Point {
  x = 1;
}
const cycle = { name: "it's", self: {} };
cycle.self = cycle;
console.log('%s has %d %j', 'list', 2, { a: 1 }, -0, 5n, Symbol('s'), [undefined, null], new Date(0), /a/g);
console.log({ a: { b: { c: { d: 1 } } }, 'two words': [new Point()], Point, run() {} }, cycle, Object.create(null));
console.log(new Map([['k', new Set([1])]]), Promise.resolve(1), Buffer.from('hi'), new Uint8Array(2), []);
console.log(Array.from({ length: 30 }, (_, index) => index * 7), 'a b c d e f g'.split(' '));
console.log({ first: 'x'.repeat(25), second: 'y'.repeat(25) }, { first: 'x'.repeat(24), second: 'y'.repeat(24) });
console.group('group');
console.table([{ a: 1, b: 'x' }, { a: 22 }]);
console.groupEnd();
