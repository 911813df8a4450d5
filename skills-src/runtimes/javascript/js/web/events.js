// `EventTarget`, and the signals that abort a request.

const { setTimeout } = require('../node/timers.js');

class DOMException extends Error {
  constructor(message = '', name = 'Error') {
    super(message);
    this.name = name;
  }
}

class Event {
  /** @type {unknown} */
  target = null;

  /** @param {string} type */
  constructor(type) {
    this.type = type;
  }
}

class EventTarget {
  /** @type {{type: string, listener: Callback, once?: boolean}[]} */
  #listeners = [];

  /** @param {string} type @param {Callback} listener @param {Options} [options] */
  addEventListener(type, listener, options) {
    this.removeEventListener(type, listener);
    this.#listeners.push({ type, listener, once: options?.once });
  }

  /** @param {string} type @param {Callback} listener */
  removeEventListener(type, listener) {
    this.#listeners = this.#listeners.filter((entry) => entry.type !== type || entry.listener !== listener);
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    event.target = this;
    for (const { type, listener, once } of this.#listeners.filter((entry) => entry.type === event.type)) {
      if (once) this.removeEventListener(type, listener);
      listener.call(this, event);
    }
    return true;
  }
}

/** No timer fires while a request blocks, so a request takes its signal's time-out as its own. @type {WeakMap<object, number>} */
const deadlines = new WeakMap();

/** @param {AbortSignal} signal @param {unknown} reason */
function abort(signal, reason = new DOMException('This operation was aborted', 'AbortError')) {
  if (!signal.aborted) {
    Object.assign(signal, { aborted: true, reason });
    const event = new Event('abort');
    signal.onabort?.(event);
    signal.dispatchEvent(event);
  }
  return signal;
}

class AbortSignal extends EventTarget {
  aborted = false;
  /** @type {unknown} */
  reason;
  /** @type {Callback | null} */
  onabort = null;

  /** @param {unknown} [reason] */
  static abort(reason) {
    return abort(new AbortSignal(), reason);
  }

  /** @param {number} delay */
  static timeout(delay) {
    const signal = new AbortSignal();
    setTimeout(() => abort(signal, new DOMException('The operation was aborted due to timeout', 'TimeoutError')), delay).unref();
    deadlines.set(signal, native.now() + delay);
    return signal;
  }

  /** @param {AbortSignal[]} sources */
  static any(sources) {
    const signal = new AbortSignal();
    for (const source of sources) {
      if (source.aborted) abort(signal, source.reason);
      source.addEventListener('abort', () => abort(signal, source.reason));
    }
    deadlines.set(signal, Math.min(...sources.map((source) => deadlines.get(source) ?? Infinity)));
    return signal;
  }

  throwIfAborted() {
    if (this.aborted) throw this.reason;
  }
}

class AbortController {
  signal = new AbortSignal();

  /** @param {unknown} [reason] */
  abort(reason) {
    abort(this.signal, reason);
  }
}

/** In milliseconds, if the signal has a time-out. @param {object} signal */
function timeLeft(signal) {
  const left = (deadlines.get(signal) ?? Infinity) - native.now();
  return left === Infinity ? undefined : Math.max(left, 0) + 1;
}

/** What Node's own modules fail with. @param {AbortSignal} signal */
function abortError(signal) {
  return Object.assign(new Error('The operation was aborted', { cause: signal.reason }), { name: 'AbortError', code: 'ABORT_ERR' });
}

module.exports = { DOMException, Event, EventTarget, AbortSignal, AbortController, timeLeft, abortError };
