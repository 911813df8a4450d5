// What a session's tasks have left on the disk: their downloads and their "Verified" rows, kept true as files go.

import { fill, h } from './dom.js';
import { downloads, track } from './files.js';
import * as rows from './rows.js';
import { oneLine } from './text.js';

/** @import { Effect, EventOf, SessionInfo } from './types.js' */

export class Results {
  /** @type {Set<string>} The files that the session wrote, and that are still there. */
  written = new Set();

  #session;
  /** @type {Set<string>} */
  #inTask = new Set();
  /** @type {Set<string>} The files whose changes have been undone. */
  #undone = new Set();
  /** @type {{ element: HTMLElement, paths: Set<string> }[]} */
  #offers = [];
  /** @type {(() => void)[]} Each draws one "Verified" row anew. */
  #claims = [];

  /** @param {SessionInfo} session */
  constructor(session) {
    this.#session = session;
  }

  beginTask() {
    this.#inTask = new Set();
  }

  /** @param {Effect[]} effects A call's. */
  take(effects) {
    for (const effect of effects) [this.written, this.#inTask].forEach((paths) => track(paths, effect));
    const removals = effects.filter(({ kind }) => kind === 'delete' || kind === 'move');
    if (removals.length === 0) return;
    for (const { paths } of this.#offers) removals.forEach((effect) => track(paths, effect));
    this.#drawOffers();
  }

  /** @param {EventOf<'undone'>} undone */
  undo({ effects, is_redo }) {
    for (const effect of effects) {
      const path = effect.kind === 'move' ? effect.to : effect.kind === 'write' && effect.path;
      if (!path) continue;
      this.#undone[is_redo ? 'delete' : 'add'](path);
      this.written[is_redo ? 'add' : 'delete'](path);
    }
    this.#drawOffers();
    this.#claims.forEach((draw) => draw());
  }

  /** The row with the files of the task that is ending. */
  offer() {
    const paths = new Set(this.#inTask);
    // What this task wrote again is there, and is no longer what an earlier task left.
    for (const path of [...paths].filter((path) => this.#undone.delete(path))) {
      for (const earlier of this.#offers) earlier.paths.delete(path);
    }
    if (paths.size === 0) return false;
    const element = h('div', {}, downloads(this.#session, paths));
    this.#offers.push({ element, paths });
    return element;
  }

  /** @param {EventOf<'verified'>} verified */
  claim(verified) {
    if (verified.problems.length > 0 || (verified.files.length === 0 && !verified.checked)) return rows.verified(verified);
    const [element, own] = [h('div', 'stack'), [...this.#inTask]];
    const named = verified.files.map(oneLine).join(', ') || 'the check';
    fill(element, rows.verified(verified));
    this.#claims.push(() => {
      const isVoid = own.some((path) => this.#undone.has(path));
      fill(element, isVoid ? rows.aside(`Checked at the time, and undone since: ${named}`) : rows.verified(verified));
    });
    return element;
  }

  #drawOffers() {
    for (const { element, paths } of this.#offers) {
      fill(element, downloads(this.#session, new Set([...paths].filter((path) => !this.#undone.has(path)))));
    }
  }
}
