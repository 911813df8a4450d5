// `timers` and `timers/promises`.

const loop = require('../internal/loop.js');

const MAX_DELAY = 2 ** 31 - 1;
/** The timers that a script has turned into numbers. @type {Timeout[]} */
const numbered = [];

class Timeout {
  #timer;
  #delay;

  /** @param {Callback} callback @param {unknown} delay @param {unknown[]} values @param {boolean} repeats */
  constructor(callback, delay, values, repeats) {
    if (typeof callback !== 'function') {
      throw require('../internal/errors.js').wrongType('callback', 'of type function', callback);
    }
    const millis = Number(delay);
    this.#delay = millis >= 1 && millis <= MAX_DELAY ? millis : 1;
    const task = () => {
      if (repeats) this.refresh();
      callback.apply(this, values);
    };
    this.#timer = { task, isReferenced: true, rank: 0, due: 0 };
    loop.schedule(this.#timer, this.#delay);
  }

  ref() {
    this.#timer.isReferenced = true;
    return this;
  }

  unref() {
    this.#timer.isReferenced = false;
    return this;
  }

  hasRef() {
    return this.#timer.isReferenced;
  }

  refresh() {
    loop.cancel(this.#timer);
    loop.schedule(this.#timer, this.#delay);
    return this;
  }

  close() {
    loop.cancel(this.#timer);
    return this;
  }

  [Symbol.toPrimitive]() {
    return numbered.indexOf(this) + 1 || numbered.push(this);
  }
}

/** @param {Callback} callback @param {number} [delay] @param {unknown[]} values */
const setTimeout = (callback, delay, ...values) => new Timeout(callback, delay, values, false);
/** @param {Callback} callback @param {number} [delay] @param {unknown[]} values */
const setInterval = (callback, delay, ...values) => new Timeout(callback, delay, values, true);

/** @param {Callback} callback @param {unknown[]} values */
function setImmediate(callback, ...values) {
  let isWanted = true;
  loop.defer(() => isWanted && callback(...values));
  const immediate = { close: () => (isWanted = false), ref: () => immediate, unref: () => immediate };
  return immediate;
}

/** @param {{close(): unknown} | number | undefined | null} timer */
function clear(timer) {
  (typeof timer === 'number' ? numbered[timer - 1] : timer)?.close?.();
}

const promises = {
  /** @param {number} [delay] @param {unknown} [value] @param {Options} [options] */
  setTimeout: (delay, value, { signal, ref = true } = {}) => new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, delay, value);
    if (!ref) timer.unref();
    const abort = () => {
      timer.close();
      reject(require('../web/events.js').abortError(signal));
    };
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
  }),
  /** @param {unknown} [value] */
  setImmediate: (value) => loop.later(() => value),
  /** @param {number} [delay] @param {unknown} [value] @param {Options} [options] @returns {AsyncGenerator<unknown>} */
  async *setInterval(delay, value, options) {
    for (;;) yield await promises.setTimeout(delay, value, options);
  },
};
Object.assign(setTimeout, { [Symbol.for('nodejs.util.promisify.custom')]: promises.setTimeout });
Object.assign(setImmediate, { [Symbol.for('nodejs.util.promisify.custom')]: promises.setImmediate });

module.exports = {
  setTimeout, setInterval, setImmediate, clearTimeout: clear, clearInterval: clear, clearImmediate: clear, promises,
};
