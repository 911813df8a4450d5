// What a person presses and types into.

import { fill, h } from './dom.js';
import { complain } from './notices.js';

/** @import { Attributes, Child } from './dom.js' */

/**
 * Runs `work` unless it is running, and tells of a failure. `disabled` is not used, since it would drop the focus.
 * @param {HTMLElement} control @param {() => unknown} work
 */
export async function act(control, work) {
  if (control.hasAttribute('aria-busy')) return;
  control.setAttribute('aria-busy', 'true');
  try {
    await work();
  } catch (error) {
    complain(error);
  }
  control.removeAttribute('aria-busy');
}

/** @param {Child} label @param {() => unknown} work @param {Attributes} attributes */
export function button(label, work, attributes = {}) {
  /** @type {HTMLButtonElement} */
  const element = h('button', { type: 'button', ...attributes, onclick: () => act(element, work) }, label);
  return element;
}

/** @param {string} className @param {() => unknown} work @param {Child[]} children */
export function form(className, work, ...children) {
  const element = h('form', className, children);
  element.addEventListener('submit', (event) => {
    event.preventDefault();
    void act(element, work);
  });
  return element;
}

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => h('label', 'field', h('span', {}, label), control);

/**
 * A box for the text of a task. Ctrl+Enter sends its form.
 * @param {Attributes} attributes
 */
export function messageBox(attributes) {
  const box = h('textarea', { required: true, ...attributes });
  box.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) box.form?.requestSubmit();
  });
  /** @param {string} sent What was typed after it stays. */
  const clear = (sent) => {
    if (box.value.startsWith(sent)) box.value = box.value.slice(sent.length);
  };
  return { box, clear };
}

/**
 * @param {AbortSignal} signal
 * @param {Record<string, (signal: AbortSignal) => Child>} panels By label. A signal fires when its panel is left.
 * @param {number} first Which is shown first, counted from 0.
 */
export function tabs(signal, panels, first = 0) {
  const panel = h('div');
  let shown = new AbortController();
  signal.addEventListener('abort', () => shown.abort());
  const buttons = Object.entries(panels).map(([label, make], chosen) =>
    button(label, () => {
      shown.abort();
      shown = new AbortController();
      buttons.forEach((each, index) => each.setAttribute('aria-pressed', String(index === chosen)));
      fill(panel, make(shown.signal));
      scrollTo(0, 0);
    }),
  );
  buttons[first]?.click();
  return { bar: h('div', { class: 'tabs', role: 'group', 'aria-label': 'Show' }, buttons), panel };
}
