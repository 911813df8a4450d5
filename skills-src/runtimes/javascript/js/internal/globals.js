// Node's globals. Each is loaded when it is first read.

/** @param {object} target @param {string} name @param {unknown} value */
function define(target, name, value) {
  Object.defineProperty(target, name, { value, writable: true, configurable: true });
}

/**
 * It stays an accessor: Boa's inline caches go wrong when a getter turns its own property into a value.
 * @param {string} name @param {() => unknown} load @param {object} [target]
 */
function defineLazily(name, load, target = globalThis) {
  /** @type {{value: unknown} | undefined} */
  let known;
  Object.defineProperty(target, name, {
    configurable: true,
    get: () => (known ??= { value: load() }).value,
    set(value) {
      known = { value };
    },
  });
}

/** @type {[() => any, string[]][]} */
const groups = [
  [() => require('../node/timers.js'), ['setTimeout', 'setInterval', 'setImmediate']],
  [() => require('../node/timers.js'), ['clearTimeout', 'clearInterval', 'clearImmediate']],
  [() => require('./loop.js'), ['queueMicrotask']],
  [() => require('../node/buffer.js'), ['Buffer', 'atob', 'btoa']],
  [() => require('../node/perf_hooks.js'), ['performance']],
  [() => require('../web/url.js'), ['URL', 'URLSearchParams']],
  [() => require('../web/text.js'), ['TextEncoder', 'TextDecoder']],
  [() => require('../web/events.js'), ['Event', 'EventTarget', 'AbortController', 'AbortSignal', 'DOMException']],
  [() => require('../web/blob.js'), ['Blob', 'File', 'FormData']],
  [() => require('../web/headers.js'), ['Headers']],
  [() => require('../web/stream.js'), ['ReadableStream']],
  [() => require('../web/fetch.js'), ['fetch', 'Request', 'Response']],
  [() => require('../web/clone.js'), ['structuredClone']],
];
for (const [load, names] of groups) {
  for (const name of names) defineLazily(name, () => load()[name]);
}
defineLazily('console', () => require('../node/console.js'));
defineLazily('process', () => require('../node/process.js'));
defineLazily('crypto', () => require('../node/crypto.js').webcrypto);
defineLazily('Intl', () => require('../web/intl.js'));
define(globalThis, 'global', globalThis);

const intl = () => require('../web/intl.js');
define(Number.prototype, 'toLocaleString', /** @this {number} @type {Callback} */ function (locale, options) {
  return intl().NumberFormat(locale, options).format(this);
});
define(String.prototype, 'localeCompare', /** @this {string} @type {Callback} */ function (other, locale, options) {
  return intl().Collator(locale, options).compare(this, other);
});
for (const kind of ['', 'Date', 'Time']) {
  define(Date.prototype, `toLocale${kind}String`, /** @this {Date} @type {Callback} */ function (locale, options) {
    return Number.isNaN(+this) ? 'Invalid Date' : intl().DateTimeFormat(locale, options, kind).format(this);
  });
}

// The engine reads only the two standard forms of a date, and V8 many more.
const parseStandard = Date.parse;
/** @param {unknown} text */
function parseDate(text) {
  const time = parseStandard(`${text}`);
  return Number.isNaN(time) ? require('./dates.js').parseLoosely(`${text}`) : time;
}
define(Date, 'parse', parseDate);
define(globalThis, 'Date', new Proxy(Date, {
  construct(target, values, newTarget) {
    const isText = values.length === 1 && typeof values[0] === 'string';
    return Reflect.construct(target, isText ? [parseDate(values[0])] : values, newTarget);
  },
}));
define(Date.prototype, 'constructor', Date);

// The engine's `stack` has only the frames, without V8's first line.
const engineStack = /** @type {() => string | undefined} */ (
  Object.getOwnPropertyDescriptor(Error.prototype, 'stack')?.get
);
Object.defineProperty(Error.prototype, 'stack', {
  configurable: true,
  get() {
    return require('./errors.js').describeStack(this, engineStack.call(this));
  },
  set(value) {
    define(this, 'stack', value);
  },
});
define(Error, 'stackTraceLimit', 10);
define(Error, 'captureStackTrace', (/** @type {Error} */ target) => {
  const frames = engineStack.call(new Error());
  defineLazily('stack', () => require('./errors.js').describeStack(target, frames), target);
});

module.exports = { defineLazily };
