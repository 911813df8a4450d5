// A tool call in the timeline: one line that opens on its arguments and its result.

import { add, fill, h } from './dom.js';
import { badge, disclosure, longText } from './parts.js';
import { shortened } from './text.js';

/** @import { Child } from './dom.js' */
/** @import { EventOf } from './types.js' */

const LINE_CHARACTERS = 160;

export class CallRow {
  isInBackground = false;
  #state = h('span');
  /** @type {(() => Child) | undefined} */
  #result;
  /** @type {HTMLElement | undefined} Made when the row is first opened. */
  #output;
  /** @type {HTMLElement | undefined} */
  #subAgent;

  /** @param {{ name: string, arguments: unknown }} call */
  constructor({ name, arguments: given }) {
    this.name = name;
    const line = h('span', 'brief', h('strong', {}, name), ' ', brief(given));
    const content = () => {
      this.#output = h('div', 'stack');
      this.#showResult();
      return [pairs(given).map(([key, value]) => titled(key, value)), this.#output];
    };
    this.element = h('div', 'call', disclosure([line, this.#state], content));
  }

  start() {
    fill(this.#state, badge('running'));
  }

  leaveRunning() {
    this.isInBackground = true;
    fill(this.#state, badge('in the background'));
  }

  /** @param {EventOf<'tool_result'>} result @param {() => Child} images */
  end({ outcome, text, denials }, images) {
    fill(this.#state, badge(outcome));
    this.#result = () => [titled('Result', text), images()];
    this.#showResult();
    if (outcome !== 'ok' && !denials?.length) {
      add(this.element, h('p', 'failure', shortened(text.split('\n', 1).join(''), LINE_CHARACTERS)));
    }
  }

  /** Where the rows go of the sub-agent that this call started. */
  subAgent() {
    this.#subAgent ??= this.element.appendChild(
      h('div', { class: 'sub-agent', role: 'group', 'aria-label': 'Sub-agent' }),
    );
    return this.#subAgent;
  }

  #showResult() {
    if (this.#output && this.#result) fill(this.#output, this.#result());
  }
}

/** @param {string} title @param {string} text */
export const titled = (title, text) => h('div', {}, h('p', 'muted small', title), longText(text));

/** @param {unknown} given An object, or else the text that did not parse as one. @returns {[string, string][]} */
function pairs(given) {
  const fields = Object.entries(given && typeof given === 'object' ? given : { arguments: given });
  return fields.map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value, null, 1)]);
}

/** @param {unknown} given The short ones come first, since those say most about a call. */
function brief(given) {
  const values = pairs(given).map(([, value]) => value);
  return shortened(values.sort((a, b) => a.length - b.length).join(' '), LINE_CHARACTERS);
}
