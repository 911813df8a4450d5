export const shout = (/** @type {string} */ text) => text.toUpperCase();
