// `assert`. Its messages show both values, without Node's line-by-line difference.

const { isDeepEqual } = require('../internal/equality.js');
const { inspect } = require('../internal/inspect.js');

class AssertionError extends Error {
  name = 'AssertionError';
  code = 'ERR_ASSERTION';

  /** @param {Options} details */
  constructor({ message, actual, expected, operator }) {
    super(message);
    Object.assign(this, { actual, expected, operator });
  }
}

/** @param {unknown} message @param {Options} [details] @returns {never} */
function fail(message = 'Failed', details = {}) {
  throw message instanceof Error ? message : new AssertionError({ message, ...details });
}

/** @type {Record<string, [string, (actual: any, expected: any) => boolean]>} */
const COMPARISONS = {
  equal: ['loosely equal', (actual, expected) => actual == expected],
  strictEqual: ['strictly equal', Object.is],
  deepEqual: ['loosely deep-equal', (actual, expected) => isDeepEqual(actual, expected, false)],
  deepStrictEqual: ['strictly deep-equal', (actual, expected) => isDeepEqual(actual, expected, true)],
  match: ['a match', (actual, expected) => expected.test(actual)],
};

/** @param {any} error @param {any} expected A class, a test, a pattern or properties. */
function isExpected(error, expected) {
  if (expected === undefined || typeof expected === 'string') return true;
  if (expected instanceof RegExp) return expected.test(String(error));
  if (expected === Error || expected.prototype instanceof Error) return error instanceof expected;
  if (typeof expected === 'function') return expected(error) === true;
  return Object.entries(expected).every(([key, value]) =>
    (value instanceof RegExp ? value.test(error[key]) : isDeepEqual(error[key], value, true)));
}

/** @type {Record<string, Callback>} */
const checks = {
  fail,
  ok: (actual, message = 'The expression evaluated to a falsy value') => void (actual || fail(message, { actual })),
  ifError: (error) => void (error === null || error === undefined || fail(error)),
  doesNotThrow: (operation) => void operation(),
  doesNotReject: async (operation) => void (await (typeof operation === 'function' ? operation() : operation)),
  throws(operation, expected, message = 'Missing expected exception.') {
    try {
      operation();
    } catch (error) {
      if (isExpected(error, expected)) return;
      throw error;
    }
    fail(message);
  },
  rejects: (operation, expected, message = 'Missing expected rejection.') => checks.doesNotReject(operation).then(
    () => fail(message),
    (/** @type {unknown} */ error) => (isExpected(error, expected) ? undefined : Promise.reject(error)),
  ),
};
for (const [name, [words, holds]] of Object.entries(COMPARISONS)) {
  const opposite = name === 'match' ? 'doesNotMatch' : `not${name[0].toUpperCase()}${name.slice(1)}`;
  for (const operator of [name, opposite]) {
    checks[operator] = (actual, expected, message) => {
      if (holds(actual, expected) === (operator === name)) return;
      const expectation = `Expected values ${operator === name ? '' : 'not '}to be ${words}`;
      fail(message ?? `${expectation}:\n\n${inspect(actual)} !== ${inspect(expected)}\n`, { actual, expected, operator });
    };
  }
}

const strict = Object.assign(checks.ok.bind(null), checks, {
  AssertionError,
  equal: checks.strictEqual,
  notEqual: checks.notStrictEqual,
  deepEqual: checks.deepStrictEqual,
  notDeepEqual: checks.notDeepStrictEqual,
});

module.exports = Object.assign(checks.ok.bind(null), checks, { AssertionError, strict: Object.assign(strict, { strict }) });
