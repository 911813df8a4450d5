// Which server the page is on, and at a hub, which machine it shows. Choosing another machine loads the page again.

export const isHub = document.documentElement.dataset.server === 'hub';

/** The id of the machine that a hub's page shows, if one is chosen. */
export const machine = (isHub && new URLSearchParams(location.search).get('machine')) || undefined;

/** The routes that a hub answers for itself. */
const HUBS_OWN = /^\/(hub|v1\/pair|v1\/devices)(\/|$)/;

/** @param {string} path */
export const located = (path) => (machine && !HUBS_OWN.test(path) ? `/machines/${encodeURIComponent(machine)}${path}` : path);

/** @param {string} id @param {string} hash */
export const addressOf = (id, hash) => `/?machine=${encodeURIComponent(id)}${hash}`;
