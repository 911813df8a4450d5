// At a hub, the strip that names the machine which is shown, and says whether it is online.

import { call } from './client.js';
import { byId, fill, h } from './dom.js';
import { badge } from './parts.js';
import { machine } from './place.js';
import { poll } from './poll.js';
import { dotted, fromNow } from './text.js';

/** @import { Machine } from './types.js' */

const ROLES = { own: '', approve: 'you may approve', watch: 'you may watch' };

/** @param {Machine} machine */
export const aboutMachine = ({ is_online, seen, role, owner }) =>
  dotted(!is_online && seen && `last seen ${fromNow(seen)}`, role !== 'own' && `${owner}'s`, ROLES[role]);

/** @param {AbortSignal} signal */
export function watchMachine(signal) {
  let shown = '';
  poll(signal, async () => {
    const own = (await call('get', '/hub/machines')).find(({ id }) => id === machine);
    if (!own) return location.replace('/');
    // The style sheet hides the controls that this role may not use.
    document.documentElement.dataset.role = own.role;
    const parts = [h('strong', 'title', own.name), h('span', 'muted small', aboutMachine(own)), badge(own.is_online ? 'online' : 'offline')];
    const text = parts.map((part) => part.textContent).join();
    if (text !== shown) fill(byId('machine'), parts);
    shown = text;
  });
}
