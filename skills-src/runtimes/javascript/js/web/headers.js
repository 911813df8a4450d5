// `Headers`.

const { PairList } = require('./pairs.js');

/** @param {unknown} name */
const lower = (name) => String(name).toLowerCase();

class Headers extends PairList {
  /** @param {unknown} [initial] */
  constructor(initial) {
    super(initial, (value) => String(value).trim());
  }

  /** @param {unknown} name @param {unknown} [value] */
  append(name, value) { super.append(lower(name), value); }
  /** @param {unknown} name @param {unknown} [value] */
  set(name, value) { super.set(lower(name), value); }
  /** @param {unknown} name */
  delete(name) { super.delete(lower(name)); }
  /** @param {unknown} name */
  getAll(name) { return super.getAll(lower(name)); }
  /** @param {unknown} name */
  get(name) { return this.has(name) ? this.getAll(name).join(', ') : null; }
  getSetCookie() { return this.getAll('set-cookie'); }

  entries() {
    const names = [...new Set([...super.entries()].map(([name]) => name))].sort();
    return names.map((name) => /** @type {[string, any]} */ ([name, this.get(name)])).values();
  }

  /** @param {number} _depth @param {Options} options @param {Callback} inspect */
  [Symbol.for('nodejs.util.inspect.custom')](_depth, options, inspect) {
    return `Headers ${inspect(Object.fromEntries(this), options)}`;
  }
}

module.exports = { Headers };
