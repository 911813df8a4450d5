// From local time to UTC. The engine takes the offset at the wrong moment, which shows near a change of the clocks.

const DAY = 86_400_000;

/** @param {number} time */
const offsetAt = (time) => native.zoneOffset(undefined, time);

/** A time that occurs twice is the first, and one that is skipped has the earlier offset. @param {number} wall */
function fromLocal(wall) {
  const [before, after] = [offsetAt(wall - DAY), offsetAt(wall + DAY)];
  return wall - (before === after || offsetAt(wall - before) === before || offsetAt(wall - after) !== after ? before : after);
}

/** Does what `setHours` or one of its kin does. @param {any} date @param {string} field @param {unknown[]} values */
function setLocal(date, field, values) {
  const time = Date.prototype.getTime.call(date);
  /** @type {any} */
  const wall = new Date(time + offsetAt(time));
  return Date.prototype.setTime.call(date, fromLocal(wall[`setUTC${field}`](...values)));
}

/** The zone's name, which V8 adds to the text of a date. @param {number} time */
function describeZone(time) {
  const minutes = offsetAt(time) / 60_000;
  const digits = [Math.abs(minutes) / 60, Math.abs(minutes) % 60].map((part) => `${Math.floor(part)}`.padStart(2, '0'));
  return require('../intl/zone_names.js').longName(native.zoneName(undefined), minutes) ?? `GMT${minutes < 0 ? '-' : '+'}${digits.join(':')}`;
}

module.exports = { describeZone, fromLocal, setLocal };
