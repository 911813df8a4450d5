// Each exported function is a tool.

import { readFileSync } from 'node:fs';

/**
 * Counts the words in a text file.
 *
 * @param {string} path The file to read.
 * @param {number} shortest Words with fewer characters than this are left out.
 * @returns {number}
 */
export function count(path, shortest = 1) {
  const words = readFileSync(path, 'utf8').match(/\S+/g) ?? [];
  return words.filter((word) => [...word].length >= shortest).length;
}
