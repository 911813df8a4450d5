// The forms of a date that V8 reads beyond the standard's, such as those of RSS feeds and logs.

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
/** Hours from UTC. @type {Record<string, number>} */
const ZONES = { z: 0, ut: 0, utc: 0, gmt: 0, est: -5, edt: -4, cst: -6, cdt: -5, mst: -7, mdt: -6, pst: -8, pdt: -7 };
const CLOCK = /(?:^|[\st])(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)?\s*([ap]m)?\s*([a-z]{1,3})?\s*(?:([+-])(\d\d):?(\d\d)?)?/;

/** @param {string} text @returns {number[]} The year, the month from 0, and the day. */
function calendarOf(text) {
  const numbers = text.match(/\d+/g) ?? [];
  const [first, second, third] = numbers.map(Number);
  const month = MONTHS.findIndex((name) => new RegExp(`\\b${name}`).test(text));
  if (month >= 0 && numbers.length <= 2) return first > 31 ? [first, month, second ?? 1] : [second, month, first];
  if (numbers.length !== 3 || !/^[\d\s/.,-]+$/.test(text)) return [];
  return first > 31 ? [first, second - 1, third] : [third, first - 1, second];
}

/** Milliseconds since 1970, or NaN. @param {string} given */
function parseLoosely(given) {
  const text = given.toLowerCase().replace(/\(.*\)/, '');
  const [clock = '', hours = 0, minutes = 0, seconds = 0, fraction = 0, half, zone, sign, ahead = 0, extra = 0] =
    CLOCK.exec(text) ?? [];
  const [year, month, day] = calendarOf(text.replace(clock, ' '));
  if (!(month >= 0 && month < 12 && day >= 1 && day <= 31 && +hours <= 24 && +minutes < 60 && +seconds < 60)) return NaN;
  const hour = half ? (+hours % 12) + (half === 'pm' ? 12 : 0) : +hours;
  const wall = Date.UTC(year < 50 ? year + 2000 : year, month, day, hour, +minutes, +seconds, +fraction * 1e3);
  const named = zone ?? /\b(utc?|gmt)\b/.exec(text)?.[0];
  if (!named && !sign) return require('./local_time.js').fromLocal(wall);
  return wall - (ZONES[named ?? 'z'] * 60 + (sign === '-' ? -1 : 1) * (+ahead * 60 + +extra)) * 60_000;
}

module.exports = { parseLoosely };
