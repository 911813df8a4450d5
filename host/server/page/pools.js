// At a hub, the pools that the person owns or is a member of.

import { call } from './client.js';
import { button } from './controls.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { liveList } from './list.js';
import { facts } from './parts.js';
import { poll } from './poll.js';
import { escaped } from './text.js';

/** @import { Pool } from './types.js' */

/** @param {AbortSignal} signal */
export function pools(signal) {
  /** @param {string} id @param {string} person @param {boolean} is_member */
  const setMember = (id, person, is_member) => call('post', '/hub/pools/{id}/members', { id, body: { person, is_member } }).finally(refresh);

  /** @param {Pool} pool */
  async function addMember({ id, name }) {
    const person = h('input', { 'aria-label': "The person's ID", placeholder: "The person's ID", autocapitalize: 'off', spellcheck: 'false' });
    const meaning = h('p', {}, "Their machines can then read and change all of the pool's tickets and schedules, and so give work to each machine in it.");
    if (await ask(`Add a member to ${name}?`, [meaning, person], { yes: 'Add' })) await setMember(id, person.value, true);
  }

  /** @param {Pool} pool */
  async function remove({ id, name }) {
    const meaning = 'Its tickets, events, schedules and sessions are deleted. A machine of yours that still names it starts an empty one.';
    if (await ask(`Delete the pool ${name}?`, h('p', {}, meaning), { yes: 'Delete' })) await call('delete', '/hub/pools/{id}', { id }).finally(refresh);
  }

  /** @param {Pool} pool @param {Pool['members'][number]} person */
  function member({ id, is_own }, person) {
    const label = { class: 'danger', 'aria-label': escaped(`Remove ${person.name}`) };
    return h('div', 'spread', h('span', {}, person.name), is_own && button('Remove', () => setMember(id, person.id, false), label));
  }

  const list = liveList('', (/** @type {Pool} */ pool) =>
    h(
      'div',
      'row',
      h('strong', 'title', pool.name),
      facts({ ID: h('code', {}, pool.id), Webhooks: h('code', {}, `${location.origin}/pools/${pool.id}/hooks/SOURCE`) }),
      pool.members.map((person) => member(pool, person)),
      pool.is_own && h('div', 'pair', button('Add a member', () => addMember(pool)), button('Delete', () => remove(pool), { class: 'danger' })),
    ),
  );
  const element = h('div', { hidden: true }, h('h2', 'section', 'Pools'), list.element);
  const refresh = poll(signal, async () => {
    const all = await call('get', '/hub/pools');
    element.hidden = all.length === 0;
    list.update(all);
  });
  return element;
}
