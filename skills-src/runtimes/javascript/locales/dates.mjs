// The patterns of a locale's dates and times, and the names of time zones. `js/intl/date_choices.js` explains them.

import { createRequire } from 'node:module';

const { DATE_FIELDS, STYLES, TIME_FIELDS, combinations } = createRequire(import.meta.url)('../js/intl/date_choices.js');

const LETTERS = { weekday: 'w', month: 'M', hour: 'h', dayPeriod: 'a', year: 'y', day: 'd', minute: 'm', second: 's' };
const range = (length) => Array.from({ length }, (_, index) => index);
/** Every field has one digit, so that padding shows. */
const SAMPLE = Date.UTC(2024, 2, 4, 5, 6, 7);
const HOURS = range(24).map((hour) => Date.UTC(2024, 2, 4, hour, 6, 7));
/** The moments that show each value of a field. */
const MOMENTS = {
  weekday: range(7).map((day) => Date.UTC(2024, 2, 3 + day)),
  month: range(12).map((month) => Date.UTC(2024, month, 4)),
  hour: HOURS,
  dayPeriod: HOURS,
};
/** Names that are in common use, and that ICU takes for others. */
const OTHER_NAMES = [
  'UTC', 'Etc/UTC', 'GMT', 'Etc/GMT', 'Asia/Kolkata', 'Asia/Kathmandu', 'Asia/Ho_Chi_Minh', 'Asia/Yangon', 'Europe/Kyiv',
  'America/Argentina/Buenos_Aires', 'America/Indiana/Indianapolis', 'US/Eastern', 'US/Central', 'US/Mountain', 'US/Pacific',
];

function placeIn(pool, value) {
  const place = pool.findIndex((other) => JSON.stringify(other) === JSON.stringify(value));
  return place < 0 ? pool.push(value) - 1 : place;
}

export function dateTable(locale) {
  const [lists, patterns] = [[], []];
  function patternOf(options) {
    const format = new Intl.DateTimeFormat(locale, { timeZone: 'UTC', ...options });
    const valueOf = (type) => (moment) => format.formatToParts(moment).find((part) => part.type === type).value;
    return format.formatToParts(SAMPLE).map(({ type, value }) => {
      if (type === 'literal') return value;
      if (type === 'timeZoneName') return '{z}';
      return `{${LETTERS[type]}${type in MOMENTS ? placeIn(lists, MOMENTS[type].map(valueOf(type))) : value.length}}`;
    }).join('');
  }
  const keep = (pattern) => placeIn(patterns, pattern);
  const clock = { hour: 'numeric', minute: 'numeric', second: 'numeric' };
  const hasNoClock = (options) => !options.hour && !options.minute && !options.second;
  const dates = combinations(DATE_FIELDS);
  return {
    dates: dates.map((options) => keep(patternOf(options))),
    times: combinations(TIME_FIELDS).map((options) => keep(hasNoClock(options) ? '{z}' : patternOf(options))),
    joined: dates.map((options) => {
      const pattern = patternOf({ ...options, ...clock }).replace(patternOf(clock), '{T}');
      return pattern.includes('{T}') ? keep(pattern) : -1;
    }),
    styles: combinations(STYLES).map((options) => keep(patternOf(options))),
    patterns,
    lists,
    hourCycle: new Intl.DateTimeFormat(locale, clock).resolvedOptions().hourCycle,
    ...zoneNamesOf(locale),
  };
}

const ZONES = [...Intl.supportedValuesOf('timeZone'), ...OTHER_NAMES];
const SEASONS = [Date.UTC(2025, 0, 15), Date.UTC(2025, 6, 15)];

function nameOf(locale, timeZone, timeZoneName, moment) {
  const parts = new Intl.DateTimeFormat(locale, { timeZone, timeZoneName }).formatToParts(moment);
  return parts.find((part) => part.type === 'timeZoneName').value;
}

function minutesAhead(zone, moment) {
  const [, sign, hours = 0, minutes = 0] = /GMT(?:([+-])(\d+):(\d+))?/.exec(nameOf('en', zone, 'longOffset', moment));
  return (sign === '-' ? -1 : 1) * (hours * 60 + Number(minutes));
}

/** For each zone, its names by the minutes that it is ahead. */
const namesOf = (locale, zone, style) =>
  Object.fromEntries(SEASONS.map((moment) => [minutesAhead(zone, moment), nameOf(locale, zone, style, moment)]));

/** Zones that have the same names are listed together, between spaces. */
function grouped(entries) {
  const groups = new Map();
  for (const [zone, names] of entries) groups.set(JSON.stringify(names), `${groups.get(JSON.stringify(names)) ?? ' '}${zone} `);
  return [...groups].map(([names, zones]) => [zones, JSON.parse(names)]);
}

function zoneNamesOf(locale) {
  const offset = (zone, style) => nameOf(locale, zone, style, SEASONS[0]);
  const isNamed = (zone) => SEASONS.some((moment) => nameOf(locale, zone, 'short', moment) !== nameOf(locale, zone, 'shortOffset', moment));
  return {
    offsets: {
      ahead: offset('Asia/Tokyo', 'shortOffset').replace('9', ''),
      behind: offset('America/Lima', 'shortOffset').replace('5', ''),
      shortOffset: offset('UTC', 'shortOffset'),
      longOffset: offset('UTC', 'longOffset'),
    },
    shortZoneNames: grouped(ZONES.filter(isNamed).map((zone) => [zone, namesOf(locale, zone, 'short')])),
    longNameOfUtc: offset('UTC', 'long'),
  };
}

/** The long names, in American English. */
export const zoneTable = () => ({ names: grouped(ZONES.map((zone) => [zone, namesOf('en-US', zone, 'long')])) });
