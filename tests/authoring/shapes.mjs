// Functions of every shape that becomes a tool.

import { writeFileSync } from 'node:fs';

/**
 * @typedef {object} Point
 * @property {number} x
 * @property {string} [label]
 */

/**
 * Greets someone
 * by name.
 *
 * @param {string} name - Who is
 *   greeted.
 * @param {integer} times How often.
 * @param {'plain' | 'loud'} [tone]
 * @returns {string}
 */
export function greet(name, times = 1, tone = 'plain') {
  console.log('greeting');
  return Array(times).fill(`hello ${tone === 'loud' ? name.toUpperCase() : name}`).join(' ');
}

/**
 * Adds points up.
 * @param {object} options
 * @param {Point[]} options.points
 * @param {'m' | 'ft'} [options.unit] Of each x.
 * @returns {Promise<{total: number, note?: string}>}
 */
export const total = async ({ points, unit }) => ({
  total: points.reduce((sum, { x }) => sum + x, 0),
  note: `${points[0].label ?? 'none'} ${unit === 'ft' ? 'FOOT' : 'METRE'}`,
});

/** Writes a file. @param {string} path */
function write(path) {
  writeFileSync(path, 'saved');
  setInterval(() => {}, 1000);
}
export { write as save };

/** Sends the token. @param {string} url */
export async function post(url) {
  const response = await fetch(url, { method: 'POST', body: 'ping', headers: { authorization: process.env.TOKEN ?? '' } });
  return response.text();
}

/** Fails, lies or never ends. @param {string} how @returns {number} */
export function misbehave(how) {
  while (how === 'spin');
  if (how === 'lie') return 'seven';
  throw new Error('out of luck');
}

export function _private() {}
export class Unused {}
