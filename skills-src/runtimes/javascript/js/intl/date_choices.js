// The options that choose a date's pattern. A locale's table has one pattern for each combination of a group.
//
// In a pattern, `{w0}`, `{M0}`, `{h0}` and `{a0}` are the weekday, month, hour and half of the day, each with the
// number of the list that holds its values. `{y4}`, `{d1}`, `{m2}` and `{s2}` are the year, day, minute and second, each
// with its width. `{z}` is the zone, and `{T}` is where a time goes into a date.

const DIGITS = [undefined, 'numeric', '2-digit'];
const WORDS = ['long', 'short', 'narrow'];
const LENGTHS = [undefined, 'full', 'long', 'medium', 'short'];
/** `hour12` overrides `hourCycle`, so the two make one choice. */
const CYCLES = [undefined, true, false, 'h11', 'h12', 'h23', 'h24'];

/** @typedef {Record<string, unknown[]>} Group */

/** @type {Group} */
const DATE_FIELDS = { weekday: [undefined, ...WORDS], year: DIGITS, month: [...DIGITS, ...WORDS], day: DIGITS };
/** @type {Group} */
const TIME_FIELDS = {
  hour: DIGITS, minute: DIGITS, second: DIGITS, cycle: CYCLES, timeZoneName: [undefined, 'short', 'long', 'shortOffset', 'longOffset'],
};
/** @type {Group} */
const STYLES = { dateStyle: LENGTHS, timeStyle: LENGTHS, cycle: CYCLES };

/** The options of every combination, in the order of the table. @param {Group} group */
function combinations(group) {
  /** @type {Options[]} */
  let all = [{}];
  for (const [name, values] of Object.entries(group)) all = all.flatMap((some) => values.map((value) => ({ ...some, [name]: value })));
  return all.map(({ cycle, ...rest }) => ({ ...rest, [typeof cycle === 'boolean' ? 'hour12' : 'hourCycle']: cycle }));
}

/** The place of one combination in the table. @param {Group} group @param {Options} options */
function placeOf(group, options) {
  let place = 0;
  for (const [name, values] of Object.entries(group)) {
    const index = values.indexOf(options[name]);
    if (index < 0) throw new RangeError(`The value ${options[name]} of the option ${name} is out of range, or not available in the sandbox`);
    place = place * values.length + index;
  }
  return place;
}

module.exports = { DATE_FIELDS, TIME_FIELDS, STYLES, combinations, placeOf };
