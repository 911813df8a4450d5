import assert from 'node:assert/strict';
import { parseArgs, promisify } from 'node:util';

const args = ['-vo', 'x', '--tag=a', '--tag', 'b', 'rest'];
console.log(parseArgs({
  args,
  options: { v: { type: 'boolean' }, out: { type: 'string', short: 'o' }, tag: { type: 'string', multiple: true } },
  allowPositionals: true,
}));
assert.throws(() => parseArgs({ args }), { code: 'ERR_PARSE_ARGS_UNKNOWN_OPTION' });
const original = { when: new Date(0), items: new Map([[1, [2]]]) };
assert.deepEqual(structuredClone(original), original);
assert.throws(() => assert.deepEqual([1], ['1']), assert.AssertionError);
console.log(await promisify(setTimeout)(1, 'waited'));
