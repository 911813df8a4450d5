// `Intl.DateTimeFormat`, in the Gregorian calendar.

const { refusing } = require('../internal/errors.js');
const { DATE_FIELDS, STYLES, TIME_FIELDS, placeOf } = require('./date_choices.js');
const { callable, choice, lacking, tableOf, tagOf, textOf } = require('./locales.js');

const DATE = { year: 'numeric', month: 'numeric', day: 'numeric' };
const CLOCK = { hour: 'numeric', minute: 'numeric', second: 'numeric' };
const FIELDS = ['weekday', 'year', 'month', 'day', 'hour', 'minute', 'second', 'fractionalSecondDigits', 'timeZoneName'];
/** @type {Record<string, string>} */
const TYPES = {
  w: 'weekday', M: 'month', h: 'hour', a: 'dayPeriod', y: 'year', d: 'day', m: 'minute', s: 'second', z: 'timeZoneName', f: 'fractionalSecond',
};

/** Adds the fields that are shown when none is asked for. @param {Options} given @param {string} [method] Which of `Date`'s asks. */
function withDefaults(given, method) {
  if (given.dateStyle || given.timeStyle) {
    const extra = FIELDS.find((name) => given[name]) ?? { Date: 'timeStyle', Time: 'dateStyle' }[String(method)];
    if (extra && given[extra]) throw new TypeError(`Invalid option : ${extra}`);
    return given;
  }
  const hasDate = given.weekday || given.year || given.month || given.day;
  const hasClock = given.hour || given.minute || given.second || given.fractionalSecondDigits;
  if (method === 'Date') return hasDate ? given : { ...given, ...DATE };
  if (method === 'Time') return hasClock ? given : { ...given, ...CLOCK };
  return hasDate || hasClock ? given : { ...given, ...DATE, ...(method === '' && CLOCK) };
}

/** @param {string} tag @param {Options} options @returns {string} */
function patternOf(tag, options) {
  const { patterns, dates, times, joined, styles } = tableOf(tag, 'dates');
  if (options.dateStyle || options.timeStyle) return patterns[styles[placeOf(STYLES, options)]];
  const [date, { hour, minute, second }] = [placeOf(DATE_FIELDS, options), options];
  let time = patterns[times[placeOf(TIME_FIELDS, options)]];
  if (choice(options, 'fractionalSecondDigits', [undefined, 1, 2, 3])) {
    if (!minute || !second) throw lacking('The option fractionalSecondDigits without minute and second');
    time = time.replace(/\{s\d\}/, `$&${tableOf(tag, 'numbers').point}{f${options.fractionalSecondDigits}}`);
  }
  if (!hour && !minute && !second && !options.timeZoneName) return patterns[dates[date]];
  if (date === 0) return time;
  // Locales have patterns of their own for a weekday with a time, and for a date with a zone.
  const isSpecial = (!options.year && !options.month && !options.day) || (!hour && !minute && !second);
  if (joined[date] < 0 || (isSpecial && !/^en(-US)?$/.test(tag))) throw lacking(`That choice of fields in the locale ${tag}`);
  return patterns[joined[date]].replace('{T}', time);
}

class DateTimeFormat {
  #tag;
  #options;
  /** Undefined for the local zone. @type {string | undefined} */
  #zone;
  #pieces;

  /** @param {unknown} [locales] @param {Options} [given] @param {string} [method] */
  constructor(locales, given = {}, method = undefined) {
    this.#tag = tagOf(locales);
    for (const name of ['era', 'dayPeriod']) choice(given, name, [undefined]);
    choice(given, 'calendar', ['gregory']);
    choice(given, 'numberingSystem', ['latn']);
    if (given.timeZone !== undefined) {
      this.#zone = native.zoneName(`${given.timeZone}`)?.replace(/^(Etc\/)?(UTC|GMT)$/, 'UTC');
      if (!this.#zone) throw new RangeError(`Invalid time zone specified: ${given.timeZone}`);
    }
    const cycle = given.hour12 === undefined ? given.hourCycle : Boolean(given.hour12);
    this.#options = withDefaults({ ...given, cycle }, method);
    this.#pieces = patternOf(this.#tag, this.#options).split(/\{(\w+)\}/);
  }

  /** @returns {(date?: Date | number) => string} */
  get format() {
    // V8 puts a plain space here in place of CLDR's narrow one, though not in the parts.
    return (date) => textOf(this.formatToParts(date)).replaceAll('\u202f', ' ');
  }

  /** @param {Date | number} [date] */
  formatToParts(date = Date.now()) {
    const time = new Date(Number(date)).getTime();
    if (Number.isNaN(time)) throw new RangeError('Invalid time value');
    const offset = native.zoneOffset(this.#zone, time);
    const wall = new Date(time + offset);
    return this.#pieces
      .map((piece, index) => (index % 2 ? { type: TYPES[piece[0]], value: this.#field(piece, wall, offset) } : { type: 'literal', value: piece }))
      .filter((part) => part.value);
  }

  /** @param {string} piece @param {Date} wall The local time, as if it were UTC. @param {number} offset @returns {string} */
  #field(piece, wall, offset) {
    const [dates, number] = [tableOf(this.#tag, 'dates'), Number(piece.slice(1))];
    const year = wall.getUTCFullYear() > 0 ? wall.getUTCFullYear() : 1 - wall.getUTCFullYear();
    switch (piece[0]) {
      case 'w': return dates.lists[number][wall.getUTCDay()];
      case 'M': return dates.lists[number][wall.getUTCMonth()];
      case 'h': case 'a': return dates.lists[number][wall.getUTCHours()];
      case 'y': return number === 2 ? `0${year}`.slice(-2) : `${year}`;
      case 'd': return `${wall.getUTCDate()}`.padStart(number, '0');
      case 'm': return `${wall.getUTCMinutes()}`.padStart(number, '0');
      case 's': return `${wall.getUTCSeconds()}`.padStart(number, '0');
      case 'f': return `${wall.getUTCMilliseconds()}`.padStart(3, '0').slice(0, number);
      default: {
        const style = this.#options.timeZoneName ?? (this.#options.timeStyle === 'full' ? 'long' : 'short');
        return require('./zone_names.js').zoneName(this.#tag, dates, this.#zoneName(), offset / 60_000, style);
      }
    }
  }

  #zoneName() {
    return this.#zone ?? native.zoneName(undefined)?.replace('Etc/UTC', 'UTC');
  }

  resolvedOptions() {
    const { cycle, hour, timeStyle } = this.#options;
    const usual = tableOf(this.#tag, 'dates').hourCycle;
    const byHalves = usual === 'h12' ? ['h24', 'h12'] : ['h23', 'h11'];
    const hourCycle = typeof cycle === 'boolean' ? byHalves[Number(cycle)] : (cycle ?? usual);
    const shown = [...FIELDS, 'dateStyle', 'timeStyle'].filter((name) => this.#options[name]);
    return {
      locale: this.#tag, calendar: 'gregory', numberingSystem: 'latn', timeZone: this.#zoneName(),
      ...((hour || timeStyle) && { hourCycle, hour12: hourCycle < 'h2' }),
      ...Object.fromEntries(shown.map((name) => [name, this.#options[name]])),
    };
  }
}
Object.assign(DateTimeFormat.prototype, refusing('Intl.DateTimeFormat', ['formatRange', 'formatRangeToParts']));

module.exports = { DateTimeFormat: callable(DateTimeFormat) };
