// `structuredClone`.

/** @param {any} value An object. @returns {any} A copy without its members. */
function shellOf(value) {
  if (value instanceof Date) return new Date(value);
  if (value instanceof RegExp) return new RegExp(value);
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof Error) return Object.defineProperty(new Error(value.message), 'name', { value: value.name });
  return Array.isArray(value) ? Array(value.length) : {};
}

/** @param {any} value @param {Map<unknown, unknown>} copies @returns {any} */
function clone(value, copies) {
  if (typeof value === 'function' || typeof value === 'symbol') {
    throw new (require('./events.js').DOMException)(`${String(value)} could not be cloned.`, 'DataCloneError');
  }
  if (typeof value !== 'object' || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  if (value instanceof Uint8Array) return new Uint8Array(value);
  if (value instanceof ArrayBuffer || value instanceof Object.getPrototypeOf(Uint8Array)) return value.slice(0);
  const copy = shellOf(value);
  copies.set(value, copy);
  if (value instanceof Map) value.forEach((item, key) => copy.set(clone(key, copies), clone(item, copies)));
  if (value instanceof Set) value.forEach((item) => copy.add(clone(item, copies)));
  for (const key of Object.keys(value)) copy[key] = clone(value[key], copies);
  return copy;
}

module.exports = { structuredClone: (/** @type {unknown} */ value) => clone(value, new Map()) };
