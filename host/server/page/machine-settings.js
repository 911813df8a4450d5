// At a hub, what a machine's owner can do with it: share it, delete its history, and remove it.

import { call } from './client.js';
import { button, field, form } from './controls.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { liveList } from './list.js';
import { notify } from './notices.js';
import { heading, loaded } from './parts.js';
import { poll } from './poll.js';
import { escaped } from './text.js';

/** @import { Share } from './types.js' */

const ROLES = { watch: 'May watch', approve: 'May watch, approve and stop' };

/** @param {string} id @param {AbortSignal} signal */
export function machineSettings(id, signal) {
  return loaded(async () => {
    const name = (await call('get', '/hub/machines')).find((machine) => machine.id === id)?.name;
    if (!name) throw new Error('You have no such machine.');

    async function deleteHistory() {
      const meaning = 'The hub deletes its copies of the sessions. The machine keeps its own, and sends a session again only if it goes on.';
      if (!(await ask(`Delete the history of ${name}?`, h('p', {}, meaning), { yes: 'Delete' }))) return;
      await call('delete', '/hub/machines/{id}/history', { id });
      notify('Deleted.');
    }
    async function remove() {
      const meaning = 'It is cut off, its history at the hub is deleted, and it needs a new code to come back.';
      if (!(await ask(`Remove ${name}?`, h('p', {}, meaning), { yes: 'Remove' }))) return;
      await call('delete', '/hub/machines/{id}', { id });
      location.replace('#/machines');
    }
    const danger = { class: 'danger' };
    return [
      heading(name),
      sharing(id, signal),
      h('h2', 'section', 'At the hub'),
      h('div', 'pair', button('Delete history', deleteHistory, danger), button('Remove machine', remove, danger)),
    ];
  });
}

/** @param {string} id @param {AbortSignal} signal */
function sharing(id, signal) {
  /** @param {string} person @param {Share['role'] | null} role */
  const set = (person, role) => call('post', '/hub/machines/{id}/shares', { id, body: { person, role } }).finally(refresh);
  const list = liveList('It is shared with nobody.', (/** @type {Share} */ share) =>
    h(
      'div',
      'row across',
      h('div', {}, h('strong', {}, share.name), h('p', 'muted small', share.role === 'watch' ? ROLES.watch : ROLES.approve)),
      button('End', () => set(share.id, null), { class: 'danger', 'aria-label': escaped(`End the share with ${share.name}`) }),
    ),
  );
  const refresh = poll(signal, async () => list.update(await call('get', '/hub/machines/{id}/shares', { id })));
  const person = h('input', { required: true, autocapitalize: 'off', spellcheck: 'false' });
  const role = h('select', {}, Object.entries(ROLES).map(([value, label]) => h('option', { value }, label)));
  async function share() {
    await set(person.value, /** @type {Share['role']} */ (role.value));
    person.value = '';
  }
  return [list.element, form('stack', share, field("The person's ID", person), field('Role', role), h('button', 'primary', 'Share'))];
}
