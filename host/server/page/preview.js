// Shows a document, an image or a text. An image is drawn on a canvas, so no file becomes a page of this origin.

import { call } from './client.js';
import { button } from './controls.js';
import { ask } from './dialog.js';
import { fill, h } from './dom.js';
import { showMarkdown } from './markdown.js';
import { loaded } from './parts.js';
import { fileName, oneLine } from './text.js';

/** @import { Preview } from './types.js' */

/** The first preview waits for its skill to be compiled. */
const patience = () => AbortSignal.timeout(300_000);
const MAX_SIDE = 2000;

/** @param {string} path */
export const hasPreview = (path) => /\.(docx|xlsx|pptx|pdf|png|jpe?g|gif|webp|md|txt|csv|tsv|json)$/i.test(path);

/** @param {string} session @param {string} path */
export function openPreview(session, path) {
  const load = (/** @type {number} */ page) =>
    call('get', '/v1/preview', { query: { session, path, page }, signal: patience() });
  return ask(oneLine(fileName(path)), paged(path, load), { no: 'Close' });
}

/** @param {string} id An approval. @param {string} path The file that it would write. */
export const draftPreview = (id, path) =>
  paged(path, (page) => call('get', '/v1/approvals/{id}/preview', { id, query: { page }, signal: patience() }));

/** @param {string} id A session. @param {string} made One of its calls. @param {number} index */
export const resultImage = (id, made, index) =>
  paged('The image that the model was shown', () => call('get', '/v1/sessions/{id}/image', { id, query: { call: made, index } }));

/** @param {string} path @param {(page: number) => Promise<Preview>} load */
function paged(path, load) {
  const element = h('div', { class: 'preview', tabindex: -1, role: 'group', 'aria-label': 'Preview' });

  /** @param {number} page */
  function turnTo(page) {
    if (element.contains(document.activeElement)) element.focus({ preventScroll: true });
    fill(element, loaded(() => content(page)));
  }

  /** @param {number} page */
  async function content(page) {
    const { text, image } = await load(page);
    if (!image) return words(path, text);
    const last = Number(/^page \d+ of (\d+)/.exec(text)?.[1] ?? 1);
    const turns = [page > 1 && button('Previous page', () => turnTo(page - 1)), page < last && button('Next page', () => turnTo(page + 1))];
    return [await picture(image, path), text && h('p', 'muted small', text), last > 1 && h('div', 'pair', turns)];
  }

  turnTo(1);
  return element;
}

/** @param {string} path @param {string} text */
function words(path, text) {
  if (/\.xlsx$/i.test(path)) return sheets(text);
  return /\.(docx|pptx|md)$/i.test(path) ? showMarkdown(h('div', 'said'), text) : h('pre', {}, text);
}

/** @param {string} text As `office` gives a workbook: a heading for each sheet, and each row after its number. */
function sheets(text) {
  /** @param {string} cell A formula follows its value, and stands in for one that is missing. */
  const value = (cell) => cell.replace(/^(.*?) ?\{(=.*)\}$/, (_, result, formula) => result || formula);
  /** @param {string} line */
  function row(line) {
    const [number = '', ...cells] = line.split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll('\\|', '|'));
    return h('tr', {}, h('th', {}, number), cells.slice(0, -1).map((cell) => h('td', {}, value(cell).replaceAll('<br>', '\n'))));
  }
  return text.split(/^## Sheet: /m).filter(Boolean).map((sheet) => {
    const [name = '', ...lines] = sheet.trim().split('\n');
    return h('div', 'markdown', h('h3', {}, name), h('table', {}, lines.map(row)));
  });
}

/** @param {string} base64 @param {string} path */
async function picture(base64, path) {
  const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]));
  const scale = Math.min(1, MAX_SIDE / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale)];
  const canvas = h('canvas', { width, height, role: 'img', 'aria-label': oneLine(fileName(path)) });
  canvas.getContext('2d')?.drawImage(bitmap, 0, 0, width, height);
  return canvas;
}
