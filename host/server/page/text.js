// Values as words.

/** @import { Effect } from './types.js' */

// Controls, the marks that reorder text, and tags that cannot be seen: the same set as at the terminal.
const UNSAFE = /(?![\n\t])[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;

/**
 * Unsafe characters are spelled out, not dropped, so that a person sees that they were there.
 * @param {string} text
 */
export function escaped(text) {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`);
}

/**
 * A line break in a path must not be able to pass for a space, or forge a line of ours.
 * @param {string} text
 */
export const oneLine = (text) => text.replaceAll('\n', '\\n');

/** @param {string} text @param {number} most */
export const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;

/** @param {(string | false | null | undefined)[]} parts */
export const dotted = (...parts) => parts.filter(Boolean).join(' · ');

/** @param {unknown} error */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  // Only our own openings: the first word may be a file's or a skill's name.
  return text.replace(/^(th(is|at|ere|e)|too) /, (word) => word.charAt(0).toUpperCase() + word.slice(1));
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1024) return counted(bytes, 'byte');
  return bytes < 1024 ** 2 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}

/** @param {number} millis */
export function duration(millis) {
  if (millis < 1000) return `${millis} ms`;
  return millis < 120_000 ? `${(millis / 1000).toFixed(1)} s` : `${Math.round(millis / 60_000)} min`;
}

const RELATIVE = new Intl.RelativeTimeFormat('en');
const ABSOLUTE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

/** @param {string} time */
export function fromNow(time) {
  const minutes = (Date.parse(time) - Date.now()) / 60_000;
  // A phone's clock may be a little behind the server's, so this wording holds both ways.
  if (Math.abs(minutes) < 1) return 'just now';
  if (Math.abs(minutes) < 90) return RELATIVE.format(Math.round(minutes), 'minute');
  if (Math.abs(minutes) < 36 * 60) return RELATIVE.format(Math.round(minutes / 60), 'hour');
  return RELATIVE.format(Math.round(minutes / (24 * 60)), 'day');
}

/** @param {string} time */
export const dated = (time) => ABSOLUTE.format(Date.parse(time));

/** @param {string} path */
export const fileName = (path) => path.slice(path.lastIndexOf('/') + 1);

/** @param {string} path @param {string} workspace */
export const within = (path, workspace) =>
  oneLine(path.startsWith(`${workspace}/`) ? path.slice(workspace.length + 1) : path);

/** @param {Effect} effect @param {string} workspace @returns {string} */
export function described(effect, workspace) {
  switch (effect.kind) {
    case 'write':
    case 'delete':
      return `${effect.kind} ${within(effect.path, workspace)}`;
    case 'create_folder':
      return `create the folder ${within(effect.path, workspace)}`;
    case 'touch':
      return `set the times of ${within(effect.path, workspace)}`;
    case 'set_mode':
      return `set the mode of ${within(effect.path, workspace)} to ${effect.mode.toString(8).padStart(3, '0')}`;
    case 'move':
      return `move ${within(effect.from, workspace)} to ${within(effect.to, workspace)}`;
    case 'request':
      return `${effect.method} ${effect.body_bytes ? `${size(effect.body_bytes)} to ` : ''}${effect.url}`;
    case 'command': {
      const words = effect.argv.map((word) => (/^[\w/.:=-]+$/.test(word) ? word : JSON.stringify(word)));
      return `run ${words.join(' ')}${effect.network ? ', with the network' : ''}`;
    }
    case 'step':
      return `go ahead with ${JSON.stringify(effect.title)}`;
    case 'remember':
      return `remember ${JSON.stringify(effect.text)} in ${effect.everywhere ? 'every' : 'this'} workspace`;
    case 'forget':
      return `forget ${JSON.stringify(effect.text)}`;
  }
}
