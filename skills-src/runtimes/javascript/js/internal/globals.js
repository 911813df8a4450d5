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

const intl = () => require('../intl/intl.js');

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
defineLazily('Intl', () => intl().Intl);
define(globalThis, 'global', globalThis);

for (const Kind of [Number, BigInt]) {
  define(Kind.prototype, 'toLocaleString', /** @this {number} @type {Callback} */ function (locales, options) {
    return intl().shared('NumberFormat', locales, options).format(this.valueOf());
  });
}
define(String.prototype, 'localeCompare', /** @this {string} @type {Callback} */ function (other, locales, options) {
  return intl().shared('Collator', locales, options).compare(this, other);
});
for (const kind of ['Upper', 'Lower']) {
  define(String.prototype, `toLocale${kind}Case`, /** @this {string} @type {Callback} */ function (locales) {
    return intl().changeCase(`${this}`, locales, kind === 'Upper');
  });
}
define(Array.prototype, 'toLocaleString', /** @this {any[]} @type {Callback} */ function (locales, options) {
  return Array.from(this, (item) => item?.toLocaleString(locales, options)).join(',');
});
for (const kind of ['', 'Date', 'Time']) {
  define(Date.prototype, `toLocale${kind}String`, /** @this {Date} @type {Callback} */ function (locales, options) {
    return Number.isNaN(+this) ? 'Invalid Date' : intl().shared('DateTimeFormat', locales, options, kind).format(this);
  });
}

// The engine rounds a tie to the even digit, and the standard away from zero.
const toExponential = Number.prototype.toExponential;
define(Number.prototype, 'toExponential', /** @this {number} @type {Callback} */ function (places) {
  const isTie = places < 15 && new RegExp(`\\.\\d{${Math.trunc(places)}}50+e`).test(toExponential.call(this, 100));
  return toExponential.call(isTie ? this * (1 + 2 * Number.EPSILON) : this, places);
});

native.setLocalZone(require('./state.js').environment.TZ ?? '');
const localTime = () => require('./local_time.js');
for (const field of ['FullYear', 'Month', 'Date', 'Hours', 'Minutes', 'Seconds', 'Milliseconds']) {
  define(Date.prototype, `set${field}`, /** @this {Date} @type {Callback} */ function (...values) {
    return localTime().setLocal(this, field, values);
  });
}
for (const name of /** @type {const} */ (['toString', 'toTimeString'])) {
  const withoutName = Date.prototype[name];
  define(Date.prototype, name, /** @this {Date} */ function () {
    const text = withoutName.call(this);
    return Number.isNaN(+this) ? text : `${text} (${localTime().describeZone(+this)})`;
  });
}

// The engine reads only the two standard forms of a date, and V8 many more.
const parseStandard = Date.parse;
/** @param {unknown} given */
function parseDate(given) {
  const text = `${given}`;
  const time = /T[\d:.]+$/.test(text) ? localTime().fromLocal(parseStandard(`${text}Z`)) : parseStandard(text);
  return Number.isNaN(time) ? require('./dates.js').parseLoosely(text) : time;
}
define(Date, 'parse', parseDate);
define(globalThis, 'Date', new Proxy(Date, {
  apply: (Target) => new Target().toString(),
  construct(target, values, newTarget) {
    if (values.length > 1) return Reflect.construct(target, [localTime().fromLocal(Reflect.apply(target.UTC, target, values))], newTarget);
    return Reflect.construct(target, typeof values[0] === 'string' ? [parseDate(values[0])] : values, newTarget);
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
