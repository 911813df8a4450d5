// The pieces that views are made of.

import { hasStatus } from './client.js';
import { button } from './controls.js';
import { add, fill, h } from './dom.js';
import { counted, sentence } from './text.js';

/** @import { Child } from './dom.js' */

const SHOWN_CHARACTERS = 2000;

/** @type {Record<string, string>} */
const TONES = Object.fromEntries(
  Object.entries({
    busy: ['running', 'working'],
    good: ['finished', 'ok', 'admitted', 'allowed', 'online'],
    warn: ['needs approval', 'interrupted', 'unverified', 'capped', 'unknown', 'warn', 'write', 'egress', 'offline'],
    bad: ['failed', 'block', 'forced', 'external', 'denial', 'denied'],
  }).flatMap(([tone, words]) => words.map((word) => [word, tone])),
);

/** @param {string} word */
export const badge = (word) => h('span', `badge ${TONES[word] ?? 'plain'}`, word);

/** @param {string} title @param {Child[]} beside */
export const heading = (title, ...beside) => h('header', 'heading', h('h1', { tabindex: -1 }, title), beside);

/** @param {string} text */
export const empty = (text) => h('p', 'empty', text);

/** @param {string} id @param {Child} label */
export const sessionLink = (id, label, className = 'link') =>
  h('a', { class: className, href: `#/sessions/${encodeURIComponent(id)}` }, label);

/** @param {Record<string, Child>} values By name. Those that are empty are left out. */
export function facts(values) {
  const pairs = Object.entries(values).filter(([, value]) => value);
  return h(
    'dl',
    'facts',
    pairs.map(([name, value]) => [h('dt', {}, name), h('dd', {}, value)]),
  );
}

/**
 * Its content is only made when it is first opened.
 * @param {Child} summary @param {() => Child} content
 */
export function disclosure(summary, content) {
  const element = h('details', {}, h('summary', {}, summary));
  element.addEventListener('toggle', () => add(element, h('div', 'stack', content())), { once: true });
  return element;
}

/**
 * A start, with a button that puts the whole in its place.
 * @param {Child} start @param {string} label @param {() => Child} whole
 */
function expandable(start, label, whole) {
  const element = h('div', { tabindex: -1 }, start);
  const expand = () => {
    fill(element, whole());
    element.focus({ preventScroll: true });
  };
  add(element, button(label, expand, { class: 'more' }));
  return element;
}

/** @param {string} text */
export function longText(text) {
  const whole = () => h('pre', {}, text);
  if (text.length <= SHOWN_CHARACTERS) return whole();
  const start = h('pre', {}, `${text.slice(0, SHOWN_CHARACTERS)}…`);
  return expandable(start, `Show all ${counted(text.length, 'character')}`, whole);
}

/**
 * @template Item
 * @param {Item[]} items @param {number} most @param {string} noun @param {(item: Item) => Child} show
 */
export function longList(items, most, noun, show) {
  if (items.length <= most) return h('div', {}, items.map(show));
  return expandable(items.slice(0, most).map(show), `Show all ${counted(items.length, noun)}`, () => items.map(show));
}

/**
 * Shows what `load` makes, or why it could not.
 * @param {() => Promise<Child>} load
 */
export function loaded(load) {
  const element = h('div', { class: 'stack', tabindex: -1 }, h('p', 'empty late', 'Loading…'));
  async function attempt() {
    try {
      fill(element, await load());
    } catch (error) {
      if (hasStatus(error, 401)) return;
      const again = () => attempt().then(() => element.focus());
      fill(element, h('p', { class: 'callout bad', role: 'alert' }, sentence(error)), button('Try again', again));
    }
  }
  void attempt();
  return element;
}
