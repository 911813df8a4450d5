// The list of names and values behind `URLSearchParams`, `Headers` and `FormData`.

class PairList {
  /** @type {[string, any][]} */
  #pairs = [];
  #convert;
  #onChange;

  /** @param {any} initial Pairs or an object. @param {Callback} convert Makes a value. @param {() => void} [onChange] */
  constructor(initial, convert, onChange) {
    this.#convert = convert;
    for (const [name, value] of initial?.[Symbol.iterator] ? initial : Object.entries(initial ?? {})) this.append(name, value);
    this.#onChange = onChange;
  }

  get size() {
    return this.#pairs.length;
  }

  /** @param {unknown} name @param {unknown[]} value */
  append(name, ...value) {
    this.#pairs.push([String(name), this.#convert(...value)]);
    this.#onChange?.();
  }

  /** @param {unknown} name @param {unknown[]} value */
  set(name, ...value) {
    const first = this.#pairs.findIndex(([own]) => own === String(name));
    this.#pairs = this.#pairs.filter(([own]) => own !== String(name));
    this.#pairs.splice(first < 0 ? this.size : first, 0, [String(name), this.#convert(...value)]);
    this.#onChange?.();
  }

  /** @param {unknown} name */
  delete(name) {
    this.#pairs = this.#pairs.filter(([own]) => own !== String(name));
    this.#onChange?.();
  }

  sort() {
    this.#pairs.sort(([left], [right]) => Number(left > right) - Number(left < right));
    this.#onChange?.();
  }

  /** @param {unknown} name */
  getAll(name) { return this.#pairs.filter(([own]) => own === String(name)).map(([, value]) => value); }
  /** @param {unknown} name */
  get(name) { return this.getAll(name)[0] ?? null; }
  /** @param {unknown} name */
  has(name) { return this.getAll(name).length > 0; }
  /** @returns {IterableIterator<[string, any]>} */
  entries() { return this.#pairs.map(([name, value]) => /** @type {[string, any]} */ ([name, value])).values(); }
  keys() { return [...this].map(([name]) => name).values(); }
  values() { return [...this].map(([, value]) => value).values(); }
  [Symbol.iterator]() { return this.entries(); }

  /** @param {Callback} visit */
  forEach(visit) {
    for (const [name, value] of this) visit(value, name, this);
  }
}

module.exports = { PairList };
