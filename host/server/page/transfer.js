// Downloads and uploads.

import { hasStatus, send } from './client.js';
import { button } from './controls.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { hasPreview, openPreview } from './preview.js';
import { escaped, fileName, sentence, size } from './text.js';

/** @import { Input } from './types.js' */
/** @typedef {NonNullable<Input<'/v1/file', 'get'>['query']>} Place */

/** The server hangs up on more, which a browser reports as being offline. */
const MAX_UPLOAD_BYTES = 16_000_000;

/** @param {Place} place */
async function download(place) {
  const bytes = await (await send('get', '/v1/file', { query: place })).blob();
  // A blob has the page's origin, so it must never have a type that a browser would show.
  const href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
  h('a', { href, download: escaped(fileName(place.path)) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {Place} place @param {string} name @param {string} [note] */
export function fileRow(place, name, note) {
  const { session, path } = place;
  const label = [h('span', 'name', name), note && h('span', 'muted small', note)];
  return h(
    'div',
    'file-row',
    button(label, () => download(place), { class: 'file download', 'aria-label': escaped(`Download ${name}`) }),
    session && hasPreview(path) && button('View', () => openPreview(session, path), { class: 'view', 'aria-label': escaped(`View ${name}`) }),
  );
}

/**
 * Tries each file, whatever became of those before it.
 * @param {File[]} files @param {(name: string) => Place} placeOf
 */
export async function uploadAll(files, placeOf) {
  const [done, failures] = [/** @type {File[]} */ ([]), /** @type {string[]} */ ([])];
  for (const file of files) {
    try {
      if (await upload(placeOf(file.name), file)) done.push(file);
      else failures.push(`${file.name} was not uploaded, since the file that is there was kept.`);
    } catch (error) {
      failures.push(`${file.name} was not uploaded. ${sentence(error)}`);
    }
  }
  return { done, failures };
}

/**
 * @param {Place} place @param {File} file
 * @returns {Promise<boolean>} False if a file was in its way, and the person kept that.
 */
async function upload(place, file) {
  if (file.size > MAX_UPLOAD_BYTES) throw new Error(`It is over the ${size(MAX_UPLOAD_BYTES)} that an upload may be.`);
  try {
    await send('put', '/v1/file', { query: place, body: file });
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
    if (!(await ask('Replace the file?', h('p', {}, `${sentence(error)}.`), { yes: 'Replace' }))) return false;
    await send('put', '/v1/file', { query: { ...place, replace: true }, body: file });
  }
  return true;
}
