// This device's token.

import { dropAllDrafts } from './drafts.js';

const KEY = 'skillcell-token';
const changes = new EventTarget();

export const token = () => localStorage.getItem(KEY);

/** @param {string | null} value */
export function setToken(value) {
  if (value === null) {
    localStorage.removeItem(KEY);
    dropAllDrafts();
  } else localStorage.setItem(KEY, value);
  changes.dispatchEvent(new Event('change'));
}

/** @param {() => void} listener Is also called when another tab pairs, or is revoked. */
export function onTokenChange(listener) {
  changes.addEventListener('change', listener);
  addEventListener('storage', ({ key }) => (key === KEY || key === null) && listener());
}
