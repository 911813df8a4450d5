// The parts of `Intl` that put words together. They know only English.

const { refusing } = require('../internal/errors.js');
const { choice, lacking, tagOf } = require('./locales.js');

const UNITS = ['second', 'minute', 'hour', 'day', 'week', 'month', 'quarter', 'year'];

/** @param {unknown} locales @param {string} name @param {RegExp} supported */
function english(locales, name, supported = /^en(-US|-GB)?$/) {
  if (!supported.test(tagOf(locales))) throw lacking(`Intl.${name} in the locale ${tagOf(locales)}`);
  return tagOf(locales);
}

/** @param {unknown} locales @param {Options} [options] */
const numberFormat = (locales, options) => new (require('./number_format.js').NumberFormat)(locales, options);

class PluralRules {
  #isOrdinal;
  #digits;

  /** @param {unknown} [locales] @param {Options} [options] */
  constructor(locales, options = {}) {
    english(locales, 'PluralRules', /^en(-[A-Z]{2})?$/);
    this.#isOrdinal = choice(options, 'type', ['cardinal', 'ordinal']) === 'ordinal';
    this.#digits = numberFormat('en', { ...options, signDisplay: 'never', useGrouping: false });
  }

  /** @param {number} number */
  select(number) {
    const text = this.#digits.format(number);
    if (!this.#isOrdinal) return text === '1' ? 'one' : 'other';
    const lastTwo = Number(text) % 100;
    return (lastTwo < 10 || lastTwo > 20 ? [undefined, 'one', 'two', 'few'][lastTwo % 10] : undefined) ?? 'other';
  }
}

class ListFormat {
  /** What comes before the last of two items, and of more. */
  #joints;

  /** @param {unknown} [locales] @param {Options} [options] */
  constructor(locales, options = {}) {
    const comma = english(locales, 'ListFormat') === 'en-GB' ? '' : ',';
    const word = choice(options, 'type', ['conjunction', 'disjunction']) === 'conjunction' ? 'and' : 'or';
    choice(options, 'style', ['long']);
    this.#joints = [` ${word} `, `${comma} ${word} `];
  }

  /** @param {Iterable<string>} list */
  format(list = []) {
    const items = [...list];
    if (items.some((item) => typeof item !== 'string')) throw new TypeError('Iterable yielded a value which is not a string');
    return items.length < 2 ? items.join('') : items.slice(0, -1).join(', ') + this.#joints[Number(items.length > 2)] + items.at(-1);
  }
}

class RelativeTimeFormat {
  #prefersWords;

  /** @param {unknown} [locales] @param {Options} [options] */
  constructor(locales, options = {}) {
    english(locales, 'RelativeTimeFormat');
    choice(options, 'style', ['long']);
    this.#prefersWords = choice(options, 'numeric', ['always', 'auto']) === 'auto';
  }

  /** @param {number} given @param {string} units */
  format(given, units) {
    const [value, unit] = [Number(given), `${units}`.replace(/s$/, '')];
    if (!UNITS.includes(unit) || !Number.isFinite(value)) throw new RangeError(`Invalid value or unit: ${given} ${units}`);
    let words = [`last ${unit}`, `this ${unit}`, `next ${unit}`];
    if (unit === 'day') words = ['yesterday', 'today', 'tomorrow'];
    else if (UNITS.indexOf(unit) < 3) words = ['', unit === 'second' ? 'now' : `this ${unit}`];
    if (this.#prefersWords && words[value + 1]) return words[value + 1];
    const digits = numberFormat('en').format(Math.abs(value));
    const amount = `${digits} ${unit}${digits === '1' ? '' : 's'}`;
    return value < 0 || Object.is(value, -0) ? `${amount} ago` : `in ${amount}`;
  }
}

for (const Kind of [ListFormat, PluralRules, RelativeTimeFormat]) {
  Object.assign(Kind.prototype, refusing(`Intl.${Kind.name}`, ['formatToParts', 'resolvedOptions']));
}

module.exports = { ListFormat, PluralRules, RelativeTimeFormat };
