// Deep equality, as `assert` and `util` have it.

/** @param {any} left @param {any} right @param {boolean} isStrict @param {unknown[]} ancestors @returns {boolean} */
function isDeepEqual(left, right, isStrict, ancestors = []) {
  if (Object.is(left, right)) return true;
  if (!left || !right || typeof left !== 'object' || typeof right !== 'object') return !isStrict && left == right;
  if (isStrict && Object.getPrototypeOf(left) !== Object.getPrototypeOf(right)) return false;
  if (ancestors.includes(left)) return true;
  /** @type {(one: unknown, other: unknown) => boolean} */
  const same = (one, other) => isDeepEqual(one, other, isStrict, [...ancestors, left]);
  if (left instanceof Date && +left !== +right) return false;
  if ((left instanceof RegExp || left instanceof Error) && `${left}` !== `${right}`) return false;
  if (Array.isArray(left) && left.length !== right.length) return false;
  if (left instanceof Map || left instanceof Set) {
    if (left.size !== right.size || ![...left].every((item) => [...right].some((other) => same(item, other)))) return false;
  }
  const keys = Object.keys(left);
  return keys.length === Object.keys(right).length && keys.every((key) => key in right && same(left[key], right[key]));
}

module.exports = { isDeepEqual };
