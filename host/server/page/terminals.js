// The list of open terminals, and the form that opens one.

import { call } from './client.js';
import { field, form } from './controls.js';
import { byId, h } from './dom.js';
import { liveList } from './list.js';
import { heading, loaded } from './parts.js';
import { isHub } from './place.js';
import { poll } from './poll.js';
import { fromNow } from './text.js';

/** @import { About, TerminalInfo } from './types.js' */

let isKnown = false;

/** Shows the link to the terminals if the server allows any. If it cannot be asked, the next view tries again. */
export async function offerTerminals() {
  const server = isKnown ? undefined : await call('get', '/v1/server').catch(() => undefined);
  const hub = isHub && server ? await call('get', '/hub').catch(() => undefined) : server;
  if (!server || !hub) return;
  isKnown = true;
  byId('to-terminals').hidden = !server.has_terminal || !hub.has_terminal;
}

/** @param {AbortSignal} signal */
export function terminals(signal) {
  const list = liveList('No terminal is open.', (/** @type {TerminalInfo} */ { id, workspace, started }) =>
    h('a', { class: 'row', href: `#/terminals/${id}` }, h('strong', 'title', workspace), h('span', 'muted small', `Opened ${fromNow(started)}`)),
  );
  poll(signal, async () => list.update(await call('get', '/v1/terminals')));
  return [heading('Terminals'), h('div', 'stack roomy', list.element, loaded(async () => opener(await call('get', '/v1/server'))))];
}

/** @param {About} server */
function opener(server) {
  const workspace = h(
    'select',
    { required: true },
    server.workspaces.map((path) => h('option', { value: path }, path)),
  );
  async function open() {
    const { id } = await call('post', '/v1/terminals', { body: { workspace: workspace.value } });
    location.hash = `#/terminals/${id}`;
  }
  return form('stack', open, field('Workspace', workspace), h('button', 'primary', 'Open a terminal'));
}
