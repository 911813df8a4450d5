// What has been typed and not sent. It outlasts a reload, and is dropped when the device is no longer paired.

import { machine } from './place.js';

const ALL = 'skillcell-draft ';
const PREFIX = machine ? `${ALL}${machine} ` : ALL;

/**
 * Fills the named controls within `root` from the draft `name`, and keeps that draft as they change.
 * @param {HTMLElement} root @param {string} name
 */
export function keepDraft(root, name) {
  const controls = () => /** @type {HTMLInputElement[]} */ ([...root.querySelectorAll('[name]')]);
  /** @type {Record<string, string>} */
  const values = JSON.parse(localStorage.getItem(PREFIX + name) ?? '{}');
  for (const control of controls().filter(({ name, type }) => name in values && type !== 'file')) {
    if (control.type === 'radio') control.checked = control.value === values[control.name];
    else control.value = values[control.name] ?? '';
  }

  function save() {
    for (const { name, type, value, checked, files } of controls()) {
      if (type === 'file') values[name] = [...(files ?? [])].map((file) => file.name).join(', ');
      else if (type !== 'radio' || checked) values[name] = value;
    }
    // With no room left, the text still stays in its box.
    try {
      localStorage.setItem(PREFIX + name, JSON.stringify(values));
    } catch {
      localStorage.removeItem(PREFIX + name);
    }
  }
  root.addEventListener('input', save);

  return {
    /** By the controls' names. A file picker's is the names of its files, which a page cannot pick again. */
    values,
    /** Stays the same until the draft is dropped, so that the server can tell a second try from a second request. */
    requestId() {
      values.request ??= crypto.getRandomValues(new BigUint64Array(2)).join('-');
      save();
      return values.request;
    },
    /** @param {boolean} keepsRest Whether the controls hold something that was typed meanwhile. */
    drop(keepsRest = false) {
      for (const key of Object.keys(values)) Reflect.deleteProperty(values, key);
      if (keepsRest) save();
      else localStorage.removeItem(PREFIX + name);
    },
  };
}

export function dropAllDrafts() {
  for (const key of Object.keys(localStorage)) if (key.startsWith(ALL)) localStorage.removeItem(key);
}
