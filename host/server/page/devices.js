// The paired devices.

import { call } from './client.js';
import { button } from './controls.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { liveList } from './list.js';
import { notify } from './notices.js';
import { facts, heading, loaded } from './parts.js';
import { isHub } from './place.js';
import { poll } from './poll.js';
import { dotted, escaped, fromNow } from './text.js';
import { setToken } from './token.js';

/** @import { Device } from './types.js' */

/** @param {AbortSignal} signal */
export function devices(signal) {
  const content = loaded(async () => {
    const server = isHub ? await call('get', '/hub/me') : await call('get', '/v1/server');

    /** @param {Device} device */
    async function revoke({ id, name }) {
      const meaning = h('p', {}, 'It is cut off at once, and needs a new code to come back.');
      if (!(await ask(`Revoke ${name}?`, meaning, { yes: 'Revoke' }))) return;
      await call('delete', '/v1/devices/{id}', { id });
      notify(`Revoked ${name}.`);
      if (id === server.device.id) setToken(null);
      else refresh();
    }

    const list = liveList('No device is paired.', (/** @type {Device} */ device) => {
      const about = dotted(device.id === server.device.id && 'This device', `paired ${fromNow(device.paired)}`);
      return h(
        'div',
        'row across',
        h('div', {}, h('strong', {}, device.name), h('p', 'muted small', about)),
        button('Revoke', () => revoke(device), { class: 'danger', 'aria-label': escaped(`Revoke ${device.name}`) }),
      );
    });
    const refresh = poll(signal, async () => list.update(await call('get', '/v1/devices')));
    if ('person' in server) return list.element;
    const about = facts({ Version: server.version, Model: server.model ?? 'none', Mode: server.mode });
    return [list.element, h('h2', 'section', 'Server'), about];
  });
  return [heading('Devices'), content];
}
