// The form that starts a session.

import { call } from './client.js';
import { field, form, messageBox } from './controls.js';
import { h } from './dom.js';
import { MODES } from './modes.js';
import { notify } from './notices.js';
import { heading, loaded } from './parts.js';
import { upload } from './transfer.js';

/** @import { About, Mode } from './types.js' */

/**
 * The form that has been touched and not sent. It is kept whole, so no text is parted from its mode, folder or files.
 * @type {HTMLFormElement | undefined}
 */
let draft;

export function newTask() {
  return [heading('New task'), draft ?? loaded(async () => taskForm(await call('get', '/v1/server')))];
}

/** @param {About} server */
function taskForm(server) {
  const { box, clear } = messageBox({ rows: 4, placeholder: 'What should be done?' });
  const root = h(
    'select',
    {},
    server.workspaces.map((path) => h('option', { value: path }, path)),
  );
  const below = h('input', { autocapitalize: 'off', spellcheck: 'false' });
  const inputs = h('input', { type: 'file', multiple: true });
  let chosen = server.mode;
  const modes = Object.entries(MODES).map(([name, meaning]) => {
    const onchange = () => (chosen = /** @type {Mode} */ (name));
    const radio = h('input', { type: 'radio', name: 'mode', checked: name === chosen, onchange });
    return h('label', {}, radio, h('strong', {}, name), ' ', h('span', 'muted small', meaning));
  });
  /** @type {Map<File, string>} Where each has gone, so that a second try does not ask to replace it. */
  const uploaded = new Map();

  async function start() {
    const [text, mode, workspace] = [box.value, chosen, [root.value, below.value.trim()].filter(Boolean).join('/')];
    for (const file of [...(inputs.files ?? [])].filter((file) => uploaded.get(file) !== workspace)) {
      if (!(await upload({ workspace, path: file.name }, file))) return notify('The task was not started.');
      uploaded.set(file, workspace);
    }
    const { id } = await call('post', '/v1/sessions', { body: { text, mode, workspace } });
    clear(text);
    uploaded.clear();
    if (!box.value && draft === element) draft = undefined;
    if (element.isConnected) location.replace(`#/sessions/${encodeURIComponent(id)}`);
  }

  const element = form(
    'stack roomy',
    start,
    !server.model && h('p', 'callout warn', 'The server has no model. Start it with --model.'),
    field('Task', box),
    h('fieldset', {}, h('legend', {}, 'Mode'), h('div', 'choices', modes)),
    field('Workspace', root),
    field('Folder in it (optional)', below),
    field('Inputs to upload first (optional)', inputs),
    h('button', 'primary', 'Start'),
  );
  element.addEventListener('input', () => (draft = element));
  return element;
}
