// Shows Markdown. The server parses it, and each piece of it becomes a text node or an element from a fixed list.

import { call } from './client.js';
import { add, fill, h } from './dom.js';

/** @import { MarkdownStep } from './types.js' */

/** @type {(keyof HTMLElementTagNameMap)[]} */
const ELEMENTS = ['blockquote', 'code', 'del', 'em', 'h3', 'h4', 'h5', 'hr', 'li', 'ol', 'p', 'pre', 'strong', 'table', 'td', 'th', 'tr', 'ul'];
/** Deeper elements are left out, and their text stays. */
const MAX_DEPTH = 24;
/** So many characters fit a request's body, however they are encoded. */
const BATCH_CHARACTERS = 150_000;

/** @type {{ element: HTMLElement, text: string, change: (apply: () => void) => void }[]} */
const waiting = [];

/**
 * Fills `element` with the text as it is, and then with the text laid out, if the server answers.
 * @param {HTMLElement} element @param {string} text
 * @param {(apply: () => void) => void} change Runs the second filling, which changes the element's height.
 */
export function showMarkdown(element, text, change = (apply) => apply()) {
  fill(element, text);
  if (text.length <= BATCH_CHARACTERS && waiting.push({ element, text, change }) === 1) queueMicrotask(layOut);
  return element;
}

async function layOut() {
  // The newest are the ones on show.
  const all = waiting.splice(0).reverse();
  while (all.length > 0) {
    let room = BATCH_CHARACTERS;
    const over = all.findIndex(({ text }) => (room -= text.length) < 0);
    const batch = all.splice(0, over < 0 ? all.length : over);
    const parsed = await call('post', '/v1/markdown', { body: { texts: batch.map(({ text }) => text) } }).catch(() => []);
    batch[0]?.change(() => parsed.forEach((steps, index) => batch[index] && build(batch[index].element, steps)));
  }
}

/** @param {HTMLElement} root @param {MarkdownStep[]} steps */
function build(root, steps) {
  fill(root);
  root.classList.add('markdown');
  /** @type {{ element: HTMLElement, url?: string }[]} */
  const open = [];
  for (const step of steps) {
    const parent = open.at(-1)?.element ?? root;
    if (step.kind === 'text') add(parent, step.text);
    else if (step.kind === 'close') {
      const closed = open.pop();
      if (closed?.url !== undefined) addAddress(closed.element, closed.url);
    } else if (open.length >= MAX_DEPTH) open.push({ element: parent });
    else {
      const name = ELEMENTS.find((known) => known === step.element);
      const element = parent.appendChild(h(name ?? 'span'));
      if (name === 'ol') element.setAttribute('start', String(Number(step.detail)));
      if (step.detail === 'right' && name) element.className = 'right';
      if (step.element === 'image') add(element, 'Image: ');
      open.push({ element, url: name ? undefined : (step.detail ?? '') });
    }
  }
}

/**
 * Only an address that is shown whole can be followed, since a model chose it, and it could carry private text.
 * @param {HTMLElement} element A link's or an image's text. @param {string} url
 */
function addAddress(element, url) {
  const isWeb = /^https?:\/\//i.test(url);
  const address = isWeb ? h('a', { class: 'link', href: url, target: '_blank', rel: 'noopener noreferrer' }, url) : url;
  if (element.textContent === url) fill(element, address);
  else if (url) add(element, ' (', address, ')');
}
