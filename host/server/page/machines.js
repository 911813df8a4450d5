// At a hub: the person's machines and pools, and their own id.

import { call } from './client.js';
import { button } from './controls.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { liveList } from './list.js';
import { aboutMachine } from './machine-bar.js';
import { badge, facts, heading, loaded } from './parts.js';
import { addressOf } from './place.js';
import { poll } from './poll.js';
import { pools } from './pools.js';
import { counted, dotted, escaped } from './text.js';

/** @import { Machine } from './types.js' */

/** @param {AbortSignal} signal */
export function machines(signal) {
  const list = liveList('No machine yet. Add one, and it appears here.', row);
  poll(signal, async () => list.update(await call('get', '/hub/machines')));
  const about = loaded(async () => {
    const [{ person }, hub] = await Promise.all([call('get', '/hub/me'), call('get', '/hub')]);
    const history = `The hub can read your machines' timelines, and keeps each for ${hub.keeps.replace(/\d(?=[a-z])/g, '$& ')} after its last event.`;
    return [
      facts({ Name: person.name, ID: h('code', {}, person.id), Hub: hub.version }),
      h('p', 'muted small', 'Somebody who wants to share a machine or a pool with you needs that ID. ', history),
      h('a', { class: 'link', href: '#/devices' }, 'Your devices'),
    ];
  });
  return [heading('Machines', button('Add a machine', add, { class: 'primary' })), list.element, pools(signal), h('h2', 'section', 'You'), about];
}

/** @param {Machine} machine */
function row(machine) {
  const { id, name, is_online, waiting, pool, version, role } = machine;
  const asks = is_online && waiting > 0;
  const about = dotted(asks && `${counted(waiting, 'approval')} waiting`, aboutMachine(machine), pool && `pool ${pool}`, version && `Skillcell ${version}`);
  const link = (/** @type {string} */ label, /** @type {string} */ href) =>
    h('a', { class: 'button', href, 'aria-label': escaped(`${label} ${name}`) }, label);
  return h(
    'div',
    'row',
    h('div', 'spread', h('strong', 'title', name), badge(asks ? 'needs approval' : is_online ? 'online' : 'offline')),
    h('p', 'muted small', about),
    h('div', 'pair', link('Open', addressOf(id, asks ? '#/inbox' : '#/sessions')), role === 'own' && link('Manage', `#/machines/${id}`)),
  );
}

async function add() {
  const { code, seconds } = await call('post', '/hub/codes');
  const steps = [
    h('p', {}, 'On the machine, in the folder that it should work in, run:'),
    h('pre', {}, `skillcell serve --hub ${location.origin} --code ${code}`),
    h('p', 'muted small', `The code works once, within ${seconds / 60} minutes.`),
  ];
  await ask('Add a machine', steps, { no: 'Close' });
}
