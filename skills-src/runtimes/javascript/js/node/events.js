// `events`.

/** @typedef {Callback & {listener?: Callback}} Listener */
/** @typedef {string | symbol} Name */

/** Old code inherits without calling the constructor, so the table is made on first use. */
const LISTENERS = Symbol('listeners');

/** @param {any} emitter @returns {Map<Name, Listener[]>} */
function tableOf(emitter) {
  if (!Object.hasOwn(emitter, LISTENERS)) Object.defineProperty(emitter, LISTENERS, { value: new Map() });
  return emitter[LISTENERS];
}

/** @param {Emitter} emitter @param {Name} name @param {Callback} listener @returns {Listener} */
function onlyOnce(emitter, name, listener) {
  /** @type {Callback} */
  const wrapper = (...values) => {
    emitter.removeListener(name, wrapper);
    return listener.apply(emitter, values);
  };
  return Object.assign(wrapper, { listener });
}

class Emitter {
  /** @param {Name} name @param {Listener} listener */
  on(name, listener) {
    this.emit('newListener', name, listener.listener ?? listener);
    tableOf(this).set(name, [...this.rawListeners(name), listener]);
    return this;
  }

  /** @param {Name} name @param {Listener} listener */
  addListener(name, listener) {
    return this.on(name, listener);
  }

  /** @param {Name} name @param {Listener} listener */
  prependListener(name, listener) {
    tableOf(this).set(name, [listener, ...this.rawListeners(name)]);
    return this;
  }

  /** @param {Name} name @param {Callback} listener */
  once(name, listener) {
    return this.on(name, onlyOnce(this, name, listener));
  }

  /** @param {Name} name @param {Callback} listener */
  prependOnceListener(name, listener) {
    return this.prependListener(name, onlyOnce(this, name, listener));
  }

  /** @param {Name} name @param {Callback} listener */
  removeListener(name, listener) {
    const listeners = this.rawListeners(name);
    const index = listeners.findLastIndex((other) => other === listener || other.listener === listener);
    if (index >= 0) tableOf(this).set(name, listeners.toSpliced(index, 1));
    return this;
  }

  /** @param {Name} name @param {Callback} listener */
  off(name, listener) {
    return this.removeListener(name, listener);
  }

  /** @param {Name} [name] */
  removeAllListeners(name) {
    if (name === undefined) tableOf(this).clear();
    else tableOf(this).delete(name);
    return this;
  }

  /** @param {Name} name @param {unknown[]} values */
  emit(name, ...values) {
    const listeners = tableOf(this).get(name) ?? [];
    if (name === 'error' && listeners.length === 0) throw values[0];
    for (const listener of listeners) listener.apply(this, values);
    return listeners.length > 0;
  }

  /** @param {Name} name */
  rawListeners(name) {
    return [...(tableOf(this).get(name) ?? [])];
  }

  /** @param {Name} name */
  listeners(name) {
    return this.rawListeners(name).map((listener) => listener.listener ?? listener);
  }

  /** @param {Name} name */
  listenerCount(name) {
    return tableOf(this).get(name)?.length ?? 0;
  }

  eventNames() {
    return [...tableOf(this).keys()].filter((name) => this.listenerCount(name) > 0);
  }

  /** The limit only ever causes a warning, and there is none here. */
  setMaxListeners() {
    return this;
  }

  getMaxListeners() {
    return Infinity;
  }
}

/** @param {any} emitter @param {Name} name @returns {Promise<any[]>} */
function once(emitter, name) {
  return new Promise((resolve, reject) => {
    if (!emitter.once) return emitter.addEventListener(name, (/** @type {unknown} */ event) => resolve([event]));
    if (name !== 'error') emitter.once('error', reject);
    return emitter.once(name, (/** @type {unknown[]} */ ...values) => {
      emitter.removeListener('error', reject);
      resolve(values);
    });
  });
}

/** @param {Emitter} emitter @param {Name} name @param {{close?: Name[]}} [options] */
function on(emitter, name, { close = [] } = {}) {
  /** @type {any[][]} */
  const waiting = [];
  /** @type {{error?: unknown} | undefined} */
  let end;
  let wake = () => {};
  /** @type {(event: Name, listener: Callback) => unknown} */
  const listen = (event, listener) => emitter.on(event, (...values) => {
    listener(...values);
    wake();
  });
  listen(name, (...values) => waiting.push(values));
  listen('error', (error) => (end ??= { error }));
  for (const event of close) listen(event, () => (end ??= {}));
  return (async function* () {
    while (waiting.length > 0 || !end) {
      if (waiting.length > 0) yield* waiting.splice(0);
      else await new Promise((resolve) => (wake = () => resolve(undefined)));
    }
    if (end.error) throw end.error;
  })();
}

// A plain function, since old code calls `EventEmitter.call(this)`, which a class refuses.
function EventEmitter() {}
Object.assign(EventEmitter, { prototype: Emitter.prototype, EventEmitter, once, on, defaultMaxListeners: 10 });
Object.assign(EventEmitter, { setMaxListeners() {} });
Object.assign(Emitter.prototype, { constructor: EventEmitter });

module.exports = /** @type {typeof Emitter & {once: typeof once, on: typeof on}} */ (/** @type {unknown} */ (EventEmitter));
