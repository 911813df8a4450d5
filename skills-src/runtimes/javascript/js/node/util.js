// `util`.

const { isDeepEqual } = require('../internal/equality.js');
const { format, inspect } = require('../internal/inspect.js');
const { nextTick } = require('../internal/loop.js');
const { TextDecoder, TextEncoder } = require('../web/text.js');
const { parseArgs } = require('./util_arguments.js');

/** @param {any} operation @returns {Callback} */
function promisify(operation) {
  return operation[promisify.custom] ?? /** @this {unknown} @param {unknown[]} values */ function (...values) {
    return new Promise((resolve, reject) => {
      /** @type {Callback} */
      const done = (error, result) => (error ? reject(error) : resolve(result));
      operation.call(this, ...values, done);
    });
  };
}
promisify.custom = Symbol.for('nodejs.util.promisify.custom');

/** @param {(...values: unknown[]) => Promise<unknown>} operation @returns {Callback} */
const callbackify = (operation) => (...values) => {
  const done = values.pop();
  operation(...values).then((result) => nextTick(done, null, result), (error) => nextTick(done, error));
};

/** @param {Function} Child @param {Function} Parent */
function inherits(Child, Parent) {
  Object.setPrototypeOf(Object.assign(Child, { super_: Parent }).prototype, Parent.prototype);
}

/** @param {string} text As in a `.env` file. @returns {Record<string, string>} */
function parseEnv(text) {
  const lines = text.matchAll(/^[ \t]*(?:export +)?([\w.-]+) *= *(?:"([^"]*)"|'([^']*)'|([^#\n]*))/gm);
  return Object.fromEntries([...lines].map(([, name, double, single, bare]) =>
    [name, double?.replaceAll('\\n', '\n') ?? single ?? bare.trim()]));
}

module.exports = {
  format, inspect, promisify, callbackify, inherits, parseArgs, parseEnv, TextDecoder, TextEncoder,
  types: require('./util_types.js'),
  isArray: Array.isArray,
  isDeepStrictEqual: (/** @type {unknown} */ left, /** @type {unknown} */ right) => isDeepEqual(left, right, true),
  // As under `--no-deprecation`, and without `NODE_DEBUG`.
  deprecate: (/** @type {Callback} */ operation) => operation,
  debuglog: () => Object.assign(() => {}, { enabled: false }),
  // No stream is a terminal, so none takes colour.
  styleText: (/** @type {unknown} */ _style, /** @type {string} */ text) => text,
  stripVTControlCharacters: (/** @type {string} */ text) => text.replace(/\p{Cc}\[[\d;?]*[a-zA-Z]/gu, ''),
};
