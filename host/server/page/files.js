// A session's files: those that it wrote, and its workspace folder by folder.

import { call } from './client.js';
import { act, button, field } from './controls.js';
import { fill, h } from './dom.js';
import { empty, loaded, longList } from './parts.js';
import { fileName, oneLine, size, within } from './text.js';
import { fileRow, uploadAll } from './transfer.js';

/** @import { Effect, SessionInfo } from './types.js' */

/**
 * Keeps `written` to the files that were written and are still there.
 * @param {Set<string>} written @param {Effect} effect
 */
export function track(written, effect) {
  if (effect.kind === 'write') written.add(effect.path);
  if (effect.kind === 'delete') written.delete(effect.path);
  if (effect.kind !== 'move') return;
  for (const path of [...written].filter((path) => `${path}/`.startsWith(`${effect.from}/`))) {
    written.delete(path);
    written.add(effect.to + path.slice(effect.from.length));
  }
}

/** @param {SessionInfo} session @param {Set<string>} paths */
export function downloads({ id, workspace }, paths) {
  /** @param {string} path */
  const show = (path) => fileRow({ session: id, path }, within(path, workspace));
  return paths.size > 0 && h('div', 'files', longList([...paths], 8, 'file', show));
}

/** @param {SessionInfo} session @param {Set<string>} written */
export function files(session, written) {
  const listing = h('div', { class: 'stack', tabindex: -1 });
  const picker = h('input', { type: 'file', multiple: true });
  const report = h('div', { class: 'stack', role: 'status' });
  picker.addEventListener('change', () => act(picker, uploadPicked));
  /** @type {string[]} */
  let folder = [];
  /** @param {string} name */
  const place = (name) => ({ session: session.id, path: [...folder, name].join('/') });

  async function uploadPicked() {
    const [picked, into] = [[...(picker.files ?? [])], folder];
    // Or else the same file could not be picked again.
    picker.value = '';
    const { done, failures } = await uploadAll(picked, (name) => ({ session: session.id, path: [...into, name].join('/') }));
    fill(
      report,
      done.length > 0 && h('p', 'callout good', `Uploaded ${done.map(({ name }) => name).join(', ')}.`),
      failures.length > 0 && h('p', 'callout bad', failures.join('\n')),
    );
    open(folder);
  }

  /** @param {string[]} names */
  function open(names) {
    if (listing.contains(document.activeElement)) listing.focus({ preventScroll: true });
    folder = names;
    fill(listing, h('h2', 'section', oneLine([fileName(session.workspace), ...folder].join(' / '))), loaded(contents));
  }

  async function contents() {
    const up = folder.length > 0 && button('Up one folder', () => open(folder.slice(0, -1)), { class: 'file up' });
    /** @type {string | undefined} */
    let problem;
    const query = { session: session.id, path: folder.join('/') || '.' };
    // A folder that a gate closes must still have a way back.
    const items = await call('get', '/v1/folder', { query }).catch((error) => {
      if (!up) throw error;
      problem = error.message;
      return [];
    });
    items.sort((a, b) => Number(b.bytes === null) - Number(a.bytes === null) || a.name.localeCompare(b.name));
    const rows = longList(items, 200, 'item', ({ name, bytes }) =>
      typeof bytes === 'number'
        ? fileRow(place(name), oneLine(name), size(bytes))
        : button(h('span', 'name', `${oneLine(name)}/`), () => open([...folder, name]), { class: 'file folder' }),
    );
    return h('div', 'files', up, rows, items.length === 0 && empty(problem ?? 'This folder is empty.'));
  }

  open([]);
  return h(
    'div',
    'stack',
    written.size > 0 && [h('h2', 'section', 'Written in this session'), downloads(session, written)],
    listing,
    field('Upload to this folder', picker),
    report,
  );
}
