// `Intl.NumberFormat`, for plain numbers, percentages and money.

const { refusing } = require('../internal/errors.js');
const { ROUNDING_MODES, parse, round, sides } = require('./decimal.js');
const { callable, choice, lacking, table, tableOf, tagOf, textOf } = require('./locales.js');

/** @typedef {import('./decimal.js').Decimal} Decimal */
/** @typedef {import('./locales.js').Part} Part */

/** @param {Options} given @param {string} name @param {number} least @param {number} most */
function count(given, name, least, most) {
  if (given[name] === undefined) return undefined;
  if (!(given[name] >= least && given[name] <= most)) throw new RangeError(`${name} value is out of range.`);
  return Math.floor(given[name]);
}

/** How many digits to show. Empty for the rule of compact numbers. @param {Options} given @param {number[]} usual @param {boolean} isCompact */
function precisionOf(given, usual, isCompact) {
  const minimumSignificantDigits = count(given, 'minimumSignificantDigits', 1, 21);
  const maximumSignificantDigits = count(given, 'maximumSignificantDigits', minimumSignificantDigits ?? 1, 21);
  if (minimumSignificantDigits || maximumSignificantDigits) {
    return { minimumSignificantDigits: minimumSignificantDigits ?? 1, maximumSignificantDigits: maximumSignificantDigits ?? 21 };
  }
  const least = count(given, 'minimumFractionDigits', 0, 20);
  const most = count(given, 'maximumFractionDigits', least ?? 0, 20);
  if (isCompact && least === undefined && most === undefined) return {};
  return { minimumFractionDigits: least ?? Math.min(usual[0], most ?? 20), maximumFractionDigits: most ?? Math.max(usual[1], least ?? 0) };
}

/** @param {string} locale @param {Options} given @returns {Options} */
function resolve(locale, given) {
  const [style, notation] = [choice(given, 'style', ['decimal', 'currency', 'percent']), choice(given, 'notation', ['standard', 'compact'])];
  const [currency, isCompact] = [`${given.currency}`.toUpperCase(), notation === 'compact'];
  if (style === 'currency' && given.currency === undefined) throw new TypeError('Currency code is required with currency style.');
  if (given.currency !== undefined && !/^[A-Z]{3}$/.test(currency)) throw new RangeError(`Invalid currency code : ${given.currency}`);
  const places = style === 'currency' ? (table('index').currencyDigits[currency] ?? 2) : 0;
  const compactDisplay = choice(given, 'compactDisplay', ['short', 'long']);
  const isPlainMoney = style === 'currency' && /^en(-US)?$/.test(locale) && compactDisplay === 'short' && given.currencySign !== 'accounting';
  if (isCompact && !((style === 'decimal' || isPlainMoney) && tableOf(locale, 'numbers')[compactDisplay])) {
    throw lacking(`The ${compactDisplay} compact notation of the style ${style} in the locale ${locale}`);
  }
  if (locale === 'en-IN' && given.currencySign === 'accounting') throw lacking('The accounting format of en-IN');
  const grouping = choice(given, 'useGrouping', [isCompact ? 'min2' : 'auto', 'auto', 'min2', 'always', true, false]);
  return {
    locale,
    numberingSystem: choice(given, 'numberingSystem', ['latn']),
    style,
    ...(style === 'currency' && {
      currency,
      currencyDisplay: choice(given, 'currencyDisplay', ['symbol', 'narrowSymbol', 'code']),
      currencySign: choice(given, 'currencySign', ['standard', 'accounting']),
    }),
    minimumIntegerDigits: count(given, 'minimumIntegerDigits', 1, 21) ?? 1,
    ...precisionOf(given, [places, style === 'decimal' ? 3 : places], isCompact),
    useGrouping: grouping === true ? 'always' : grouping,
    notation,
    ...(isCompact && { compactDisplay }),
    signDisplay: choice(given, 'signDisplay', ['auto', 'never', 'always', 'exceptZero', 'negative']),
    roundingMode: choice(given, 'roundingMode', ROUNDING_MODES),
    roundingIncrement: choice(given, 'roundingIncrement', [1]),
    trailingZeroDisplay: choice(given, 'trailingZeroDisplay', ['auto', 'stripIfInteger']),
    roundingPriority: choice(given, 'roundingPriority', ['auto']),
  };
}

class NumberFormat {
  #options;
  #table;

  /** @param {unknown} [locales] @param {Options} [given] */
  constructor(locales, given = {}) {
    this.#table = tableOf(tagOf(locales), 'numbers');
    this.#options = resolve(tagOf(locales), given);
  }

  /** @returns {(value: unknown) => string} */
  get format() {
    return (value) => textOf(this.formatToParts(value));
  }

  resolvedOptions() {
    return { ...this.#options };
  }

  /** @param {unknown} value @returns {Part[]} */
  formatToParts(value) {
    const number = Number(value);
    const isNegative = number < 0 || Object.is(number, -0);
    if (Number.isNaN(number)) return this.#surround('{n}', [{ type: 'nan', value: this.#table.nan }], false, true);
    if (!Number.isFinite(number)) return this.#surround('{n}', [{ type: 'infinity', value: '∞' }], isNegative, false);
    const isExact = typeof value === 'bigint' || (typeof value === 'string' && /^[+-]?[\d.]+$/.test(value));
    const exact = parse(`${isExact ? value : number}`, this.#options.style === 'percent' ? 2 : 0);
    let [pattern, power] = this.#compactFor(exact.point);
    let size = this.#round({ ...exact, point: exact.point - power }, isNegative);
    // Rounding can carry into the next unit.
    if (size.digits && size.point + power > exact.point) {
      [pattern, power] = this.#compactFor(size.point + power);
      size = this.#round({ ...exact, point: exact.point - power }, isNegative);
    }
    return this.#surround(pattern, this.#digits(size), isNegative, !size.digits);
  }

  /** The pattern for a number with that many whole digits, and the power by which it divides. @param {number} point @returns {[string, number]} */
  #compactFor(point) {
    const units = this.#table[this.#options.compactDisplay];
    return units && point > 3 ? units[Math.min(point - 4, units.length - 1)] : ['{n}', 0];
  }

  /** @param {Decimal} size @param {boolean} isNegative */
  #round(size, isNegative) {
    const { maximumSignificantDigits, maximumFractionDigits: places, roundingMode } = this.#options;
    const kept = maximumSignificantDigits ?? (places === undefined ? Math.max(size.point, 2) : size.point + places);
    return round(size, kept, roundingMode, isNegative);
  }

  /** @param {Decimal} size @returns {Part[]} */
  #digits(size) {
    const { minimumIntegerDigits, minimumFractionDigits = 0, minimumSignificantDigits, useGrouping, trailingZeroDisplay } = this.#options;
    let [whole, fraction] = sides(size);
    if (fraction || trailingZeroDisplay === 'auto') {
      fraction = fraction.padEnd(minimumSignificantDigits ? minimumSignificantDigits - size.point : minimumFractionDigits, '0');
    }
    whole = whole.padStart(minimumIntegerDigits, '0');
    const groupsThousands = useGrouping === 'always' || (useGrouping === 'auto' && this.#table.groupsThousands);
    /** @type {Part[]} */
    const parts = fraction ? [{ type: 'decimal', value: this.#table.point }, { type: 'fraction', value: fraction }] : [];
    if (useGrouping && whole.length > (groupsThousands ? 3 : 4)) {
      for (let width = 3; whole.length > width; width = this.#table.laterGroups) {
        parts.unshift({ type: 'group', value: this.#table.group }, { type: 'integer', value: whole.slice(-width) });
        whole = whole.slice(0, -width);
      }
    }
    return [{ type: 'integer', value: whole }, ...parts];
  }

  /** Adds the sign and the symbols. @param {string} inner @param {Part[]} digits @param {boolean} isNegative @param {boolean} isZero */
  #surround(inner, digits, isNegative, isZero) {
    const { style, currency, currencyDisplay, currencySign, signDisplay } = this.#options;
    const isHidden = signDisplay === 'never' || (isZero && (signDisplay === 'exceptZero' || signDisplay === 'negative'));
    const sign = isHidden ? 0 : isNegative ? 1 : signDisplay === 'always' || signDisplay === 'exceptZero' ? 2 : 0;
    const [symbol, layout] = this.#table[currencyDisplay]?.[currency] ?? [currency, 0];
    const pattern = currency ? this.#table.layouts[layout][sign + (currencySign === 'accounting' ? 3 : 0)] : this.#table[style][sign];
    // The space after a code only keeps it from digits, in a locale that has none after a symbol.
    const isTight = digits[0].type !== 'integer' && this.#table.layouts.some((/** @type {string[]} */ [plain]) => plain === '{c}{n}');
    /** @type {Record<string, string[]>} */
    const symbols = { '-': ['minusSign', this.#table.minus], '+': ['plusSign', '+'], '%': ['percentSign', '%'], c: ['currency', symbol] };
    return (isTight ? pattern.replace('{c}\u00a0', '{c}') : pattern).replace('{n}', inner).split(/\{(.+?)\}/).flatMap((/** @type {string} */ piece, /** @type {number} */ index) => {
      if (index % 2 === 0) return piece ? [{ type: 'literal', value: piece }] : [];
      const [type, value] = symbols[piece] ?? ['compact', piece.slice(1)];
      return piece === 'n' ? digits : [{ type, value }];
    });
  }
}
Object.assign(NumberFormat.prototype, refusing('Intl.NumberFormat', ['formatRange', 'formatRangeToParts']));

module.exports = { NumberFormat: callable(NumberFormat) };
