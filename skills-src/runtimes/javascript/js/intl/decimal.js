// Rounds numbers by their decimal digits, as `Intl` does: 1.005 is a tie, although the nearest double lies below it.

/** A size of 0.`digits` times ten to the `point`. Zero has no digits. @typedef {{digits: string, point: number}} Decimal */

const ROUNDING_MODES = ['halfExpand', 'ceil', 'floor', 'expand', 'trunc', 'halfCeil', 'halfFloor', 'halfTrunc', 'halfEven'];

/** @param {string} digits @param {number} point @returns {Decimal} */
function trimmed(digits, point) {
  const start = digits.search(/[^0]/);
  return start < 0 ? { digits: '', point: 1 } : { digits: digits.slice(start).replace(/0+$/, ''), point: point - start };
}

/** @param {string} text A finite number. Its sign is dropped. @param {number} power Of ten, by which to multiply. */
function parse(text, power) {
  const [, whole, fraction = '', exponent = 0] = /(\d*)(?:\.(\d*))?(?:e(.+))?$/i.exec(text) ?? [];
  return trimmed(whole + fraction, whole.length + Number(exponent) + power);
}

/** @param {Decimal} size @param {number} kept How many digits stay. @param {string} mode @param {boolean} isNegative */
function round(size, kept, mode, isNegative) {
  const { digits, point } = size;
  if (!digits || kept >= digits.length) return size;
  const [head, tail] = kept < 0 ? ['', '0'] : [digits.slice(0, kept), digits.slice(kept)];
  const way = mode.replace('half', '').toLowerCase();
  const isOutward = way === 'expand' || way === (isNegative ? 'floor' : 'ceil') || (way === 'even' && /[13579]$/.test(head));
  const goesUp = mode.startsWith('half') && tail !== '5' ? tail > '5' : isOutward;
  const result = `${BigInt(head) + BigInt(goesUp)}`;
  return trimmed(result, point - kept + result.length);
}

/** The digits before and after the point. @param {Decimal} size */
function sides({ digits, point }) {
  return point > 0 ? [digits.slice(0, point).padEnd(point, '0'), digits.slice(point)] : ['0', '0'.repeat(-point) + digits];
}

module.exports = { ROUNDING_MODES, parse, round, sides };
