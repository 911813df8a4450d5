// Turns a session's events into rows. Each event touches only its own row, so a long session costs no more per event.

import { CallRow } from './call-row.js';
import { add, fill, h } from './dom.js';
import { showMarkdown } from './markdown.js';
import { badge, disclosure, longText } from './parts.js';
import { resultImage } from './preview.js';
import { Results } from './results.js';
import * as rows from './rows.js';
import { described, duration, shortened } from './text.js';

/** @import { Child } from './dom.js' */
/** @import { Entry, EventOf, Mode, SessionInfo } from './types.js' */

/** Rows are kept in groups, so that adding one does not lay out all the others. */
const GROUP_ROWS = 100;

export class Timeline {
  element = h('section', { class: 'timeline', 'aria-label': 'Timeline' });
  results;
  /** @type {Mode | undefined} */
  mode;

  #session;
  #change;
  /** @type {Map<string, CallRow>} */
  #calls = new Map();
  /** @type {Map<string, { name: string, arguments: unknown }>} Made, but not started. Some never are. */
  #announced = new Map();
  /** @type {Map<string, HTMLElement>} Each agent's text that no reply has confirmed yet. */
  #drafts = new Map();
  /** @type {{ key: string, row: HTMLElement, verdict: HTMLElement } | undefined} */
  #question;
  #isAsking = false;

  /** @param {SessionInfo} session @param {(apply: () => void) => void} change Runs a change that comes after its event. */
  constructor(session, change) {
    this.#session = session;
    this.#change = change;
    this.results = new Results(session);
  }

  /** @param {boolean} isAsking Whether the open question is on show as a card, which says all that its row does. */
  setAsking(isAsking) {
    this.#isAsking = isAsking;
    if (this.#question) this.#question.row.hidden = isAsking;
  }

  /** @param {Entry} entry */
  take(entry) {
    const agent = entry.agent ?? '';
    switch (entry.event) {
      case 'start':
        for (const each of this.#drafts.keys()) this.#dropDraft(each);
        if (!entry.goes_on) this.results.beginTask();
        this.mode = entry.mode;
        return this.#add(agent, rows.start(entry));
      case 'user':
        return this.#add(agent, h('p', agent ? 'said muted' : 'said user', entry.text));
      case 'step':
        return this.#dropDraft(agent);
      case 'text':
        return add(this.#draft(agent), entry.text);
      case 'retry':
        this.#dropDraft(agent);
        return this.#add(
          agent,
          rows.aside(`${shortened(entry.error, 300)}; trying again in ${duration(entry.wait_millis)}.`),
        );
      case 'reply':
        if (entry.text.trim()) showMarkdown(this.#draft(agent), entry.text.trim(), this.#change);
        else this.#dropDraft(agent);
        this.#drafts.delete(agent);
        for (const made of entry.calls) this.#announced.set(made.id, made);
        return this.#add(agent, entry.is_cut && rows.aside('The answer ran into the limit on length.'));
      case 'tool_call':
        this.#announced.set(entry.id, entry);
        return this.#call(agent, entry.id).start();
      case 'background':
        return this.#call(agent, entry.id).leaveRunning();
      case 'tool_result':
        return this.#result(agent, entry);
      case 'question':
        return this.#ask(agent, entry);
      case 'answer':
        return this.#settle(rows.answer(entry));
      case 'compacted':
        return this.#add(
          agent,
          h(
            'div',
            'aside',
            disclosure('The earlier steps were summarised', () => longText(entry.summary)),
          ),
        );
      case 'verified':
        return this.#add(agent, this.results.claim(entry));
      case 'chosen':
        return this.#add(agent, rows.aside(`The agent's ${entry.setting} was set to ${entry.value}.`));
      case 'undone':
        this.results.undo(entry);
        return this.#add(agent, rows.undone(entry, this.#session.workspace));
      case 'end':
        this.#drafts.delete(agent);
        return this.#add(agent, [!agent && this.results.offer(), rows.ending(entry)]);
    }
  }

  /** @param {string} agent @param {Child} row */
  #add(agent, row) {
    if (!row) return;
    const parent = this.#calls.get(agent)?.subAgent() ?? this.element;
    const last = parent.lastElementChild;
    add(last && last.childElementCount < GROUP_ROWS ? last : parent.appendChild(h('div', 'group')), row);
  }

  /** @param {string} agent */
  #draft(agent) {
    const row = this.#drafts.get(agent) ?? h('div', 'said');
    if (!this.#drafts.has(agent)) this.#add(agent, row);
    this.#drafts.set(agent, row);
    return row;
  }

  /** @param {string} agent */
  #dropDraft(agent) {
    this.#drafts.get(agent)?.remove();
    this.#drafts.delete(agent);
  }

  /**
   * A call that is made again after a restart keeps its row.
   * @param {string} agent @param {string} id
   */
  #call(agent, id) {
    let row = this.#calls.get(id);
    if (!row) {
      row = new CallRow(this.#announced.get(id) ?? { name: id, arguments: {} });
      this.#calls.set(id, row);
      this.#add(agent, row.element);
    }
    this.#announced.delete(id);
    return row;
  }

  /** @param {string} agent @param {EventOf<'tool_result'>} result */
  #result(agent, result) {
    const row = this.#call(agent, result.id);
    this.#add(agent, row.isInBackground && rows.aside(`${row.name} has ended in the background.`));
    const image = (/** @type {number} */ index) => resultImage(this.#session.id, result.id, index);
    row.end(result, () => [...Array(result.images ?? 0).keys()].map(image));
    this.results.take(result.effects ?? []);
    this.#add(agent, rows.effects(result.effects ?? [], this.#session.workspace));
    this.#add(agent, rows.denials(result.denials ?? []));
  }

  /** @param {string} agent @param {EventOf<'question'>} question */
  #ask(agent, { skill, effect, reason }) {
    const key = JSON.stringify([skill, effect]);
    if (this.#question?.key === key) return;
    this.#settle(badge('not answered'));
    const verdict = h('p', {}, badge('needs approval'));
    const row = h(
      'div',
      { class: 'question', hidden: this.#isAsking },
      h('p', {}, h('strong', {}, skill), ` asked to ${described(effect, this.#session.workspace)}`),
      h('p', 'muted', `Because ${reason}.`),
      verdict,
    );
    this.#question = { key, row, verdict };
    this.#add(agent, row);
  }

  /** @param {Child} verdict */
  #settle(verdict) {
    if (!this.#question) return;
    fill(this.#question.verdict, verdict);
    this.#question.row.hidden = false;
    this.#question = undefined;
  }
}
