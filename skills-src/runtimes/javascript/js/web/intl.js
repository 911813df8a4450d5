// A little of `Intl`, without locale data: every locale is en-US, and the only time zone is UTC.

const { refusing, unavailable } = require('../internal/errors.js');

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
/** @type {Record<string, string>} */
const CURRENCIES = { USD: '$', EUR: '€', GBP: '£', CNY: 'CN¥', INR: '₹' };

/** @param {unknown} _locale @param {Options} [options] */
function NumberFormat(_locale, { style, currency, useGrouping = true, ...digits } = {}) {
  const usual = style === 'currency' ? [2, 2] : [0, style === 'percent' ? 0 : 3];
  const most = digits.maximumFractionDigits ?? Math.max(usual[1], digits.minimumFractionDigits ?? 0);
  const least = digits.minimumFractionDigits ?? Math.min(usual[0], most);
  /** @param {number} number */
  function format(number) {
    const [whole, fraction = ''] = Math.abs(style === 'percent' ? number * 100 : number).toFixed(most).split('.');
    const kept = fraction.replace(/0+$/, '').padEnd(least, '0');
    const text = (useGrouping ? whole.replace(/\B(?=(\d{3})+$)/g, ',') : whole) + (kept && `.${kept}`);
    const symbol = style === 'currency' ? (CURRENCIES[currency] ?? `${currency}\u00a0`) : '';
    return (number < 0 ? '-' : '') + symbol + text + (style === 'percent' ? '%' : '');
  }
  return { format };
}

/** @param {unknown} _locale @param {Options} [given] @param {string} [kind] What is shown by default; empty for both. */
function DateTimeFormat(_locale, given = {}, kind = 'Date') {
  // Showing UTC in the place of another zone would be wrong by hours.
  if (given.timeZone && !/^(Etc\/)?(UTC|GMT)$/.test(given.timeZone)) throw unavailable(`The time zone ${given.timeZone}`);
  const hasFields = ['weekday', 'year', 'month', 'day', 'hour', 'minute', 'second'].some((field) => given[field]);
  /** @type {Options} */
  const options = {
    ...(!hasFields && kind !== 'Time' && { year: 'numeric', month: 'numeric', day: 'numeric' }),
    ...(!hasFields && kind !== 'Date' && { hour: 'numeric', minute: 'numeric', second: 'numeric' }),
    ...given,
  };
  /** @param {number} value @param {string} [style] */
  const digits = (value, style) => style && (style === '2-digit' ? `0${value}`.slice(-2) : `${value}`);
  /** @param {string} name @param {string} [style] */
  const word = (name, style) => style && (style === 'long' ? name : name.slice(0, 3));
  /** @param {unknown[]} parts @param {string} separator */
  const joined = (parts, separator) => parts.filter(Boolean).join(separator);
  /** @param {Date | number} [time] */
  function format(time = Date.now()) {
    const date = new Date(time);
    const [day, year] = [digits(date.getUTCDate(), options.day), digits(date.getUTCFullYear(), options.year)];
    const calendar = ['long', 'short'].includes(options.month)
      ? joined([word(MONTHS[date.getUTCMonth()], options.month), joined([day, year], ', ')], ' ')
      : joined([digits(date.getUTCMonth() + 1, options.month), day, year], '/');
    const [hours, is12] = [date.getUTCHours(), options.hour12 !== false];
    const hour = is12 ? digits(hours % 12 || 12, options.hour) : digits(hours, options.hour && '2-digit');
    const rest = [digits(date.getUTCMinutes(), options.minute && '2-digit'), digits(date.getUTCSeconds(), options.second && '2-digit')];
    const clock = joined([hour, ...rest], ':') + (hour && is12 ? (hours < 12 ? ' AM' : ' PM') : '');
    const days = joined([word(DAYS[date.getUTCDay()], options.weekday), calendar], ', ');
    return joined([days, clock], options.month === 'long' ? ' at ' : ', ');
  }
  return { format, resolvedOptions: () => ({ locale: 'en-US', timeZone: 'UTC', ...options }) };
}

/** Unicode's order for these, which all come before digits and letters. */
const PUNCTUATION = '\t\n _-,;:!?.\'"()[]{}@*/\\&#%`^+<=>|~$';

/** Orders by letter, then by accent, then with lower case first. @param {unknown} _locale @param {Options} [options] */
function Collator(_locale, { numeric, sensitivity } = {}) {
  /** @param {unknown} value */
  function keysOf(value) {
    const text = (numeric ? `${value}`.replace(/\d+/g, (run) => run.padStart(20, '0')) : `${value}`).normalize('NFD');
    const accented = text.toLowerCase().replace(/[^a-z\d]/g, (character) =>
      (PUNCTUATION.includes(character) ? String.fromCharCode(PUNCTUATION.indexOf(character)) : character));
    const keys = [accented.replace(/[\u0300-\u036f]/g, ''), accented, text.replace(/[A-Z]/g, '~')];
    return keys.slice(0, sensitivity === 'base' ? 1 : sensitivity === 'accent' ? 2 : 3);
  }
  /** @param {unknown} left @param {unknown} right */
  function compare(left, right) {
    const others = keysOf(right);
    return keysOf(left).map((key, level) => Number(key > others[level]) - Number(key < others[level])).find(Boolean) ?? 0;
  }
  return { compare };
}

module.exports = {
  NumberFormat, DateTimeFormat, Collator,
  ...refusing('Intl', ['DisplayNames', 'ListFormat', 'PluralRules', 'RelativeTimeFormat']),
};
