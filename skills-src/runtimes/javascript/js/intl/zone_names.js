// What a time zone is called at a moment.

const { lacking, table } = require('./locales.js');

/** @param {[string, Record<number, string>][]} groups @param {string | undefined} zone */
const namesIn = (groups, zone) => groups.find(([zones]) => zones.includes(` ${zone} `))?.[1];

/** @param {Options} offsets A locale's words for them. @param {number} minutes @param {string} style */
function offsetName(offsets, minutes, style) {
  if (minutes === 0) return offsets[style];
  const [hours, rest] = [`${Math.floor(Math.abs(minutes) / 60)}`, `${Math.floor(Math.abs(minutes) % 60)}`.padStart(2, '0')];
  const digits = style === 'longOffset' ? `${hours.padStart(2, '0')}:${rest}` : hours + (rest === '00' ? '' : `:${rest}`);
  return (minutes > 0 ? offsets.ahead : offsets.behind) + digits;
}

/** The long name in American English, if the zone still has that offset. @param {string | undefined} zone @param {number} minutes */
const longName = (zone, minutes) => namesIn(table('zones').names, zone)?.[minutes];

/** @param {string} tag @param {Options} dates The locale's table. @param {string | undefined} zone @param {number} minutes @param {string} style */
function zoneName(tag, dates, zone, minutes, style) {
  if (style.endsWith('Offset')) return offsetName(dates.offsets, minutes, style);
  let name;
  if (style === 'long') name = zone === 'UTC' ? dates.longNameOfUtc : /^en(-US)?$/.test(tag) && longName(zone, minutes);
  else if (namesIn(dates.shortZoneNames, zone)) name = namesIn(dates.shortZoneNames, zone)?.[minutes];
  else name = namesIn(table('zones').names, zone) && offsetName(dates.offsets, minutes, 'shortOffset');
  if (!name) throw lacking(`The ${style} name that ${tag} has for the time zone ${zone} at that date`);
  return name;
}

module.exports = { longName, zoneName };
