// What is said at the foot of the page, and to a screen reader.

import { byId, fill, h } from './dom.js';
import { sentence } from './text.js';

let timer = 0;
/** @type {Set<string>} */
const unreachable = new Set();

// The notices have a strip of their own, for which the rest of the page makes room.
new ResizeObserver(() => {
  document.documentElement.style.setProperty('--notices', `${byId('notices').offsetHeight}px`);
}).observe(byId('notices'));

/** @param {string} text @param {'plain' | 'bad'} tone */
export function notify(text, tone = 'plain') {
  const region = byId('notice');
  fill(region, h('p', tone, text));
  clearTimeout(timer);
  timer = setTimeout(() => fill(region), tone === 'bad' ? 10_000 : 3000);
}

/** @param {unknown} error */
export const complain = (error) => notify(sentence(error), 'bad');

/** @param {'requests' | 'stream'} what @param {boolean} isOffline */
export function setOffline(what, isOffline) {
  const before = unreachable.size > 0;
  if (isOffline) unreachable.add(what);
  else unreachable.delete(what);
  if (before !== unreachable.size > 0) fill(byId('offline'), !before && h('p', 'warn', 'Offline. Trying again…'));
}
