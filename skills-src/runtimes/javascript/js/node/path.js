// `path`, for POSIX.

const state = require('../internal/state.js');

/** @param {unknown} path */
function checked(path) {
  if (typeof path !== 'string') throw require('../internal/errors.js').wrongType('path', 'of type string', path);
  return path;
}

/** Without `.`, and with `..` only at the start of a relative path. @param {string} path */
function partsOf(path) {
  const parts = [];
  for (const part of path.split('/')) {
    if (part === '' || part === '.') continue;
    if (part !== '..') parts.push(part);
    else if (parts.length > 0 && parts[parts.length - 1] !== '..') parts.pop();
    else if (path[0] !== '/') parts.push(part);
  }
  return parts;
}

/** @param {string} path */
function withoutEndSlashes(path) {
  let end = checked(path).length;
  while (path[end - 1] === '/') end--;
  return path.slice(0, end);
}

/** @param {string} path */
const isAbsolute = (path) => checked(path)[0] === '/';

/** @param {string} path */
function normalize(path) {
  const body = partsOf(checked(path)).join('/');
  const end = path.endsWith('/') ? '/' : '';
  return isAbsolute(path) ? `/${body}${body && end}` : (body || '.') + end;
}

/** @param {string[]} paths */
const join = (...paths) => normalize(paths.filter(checked).join('/'));

/** @param {string[]} paths */
function resolve(...paths) {
  const whole = paths.reduce((base, path) => (isAbsolute(path) ? path : `${base}/${path}`), state.folder);
  return `/${partsOf(whole).join('/')}`;
}

/** @param {string} from @param {string} to */
function relative(from, to) {
  const [start, end] = [partsOf(resolve(from)), partsOf(resolve(to))];
  let shared = 0;
  while (shared < start.length && start[shared] === end[shared]) shared++;
  return [...start.slice(shared).fill('..'), ...end.slice(shared)].join('/');
}

/** @param {string} path */
function dirname(path) {
  const slash = withoutEndSlashes(path).lastIndexOf('/');
  if (slash > 0) return path.slice(0, slash);
  return isAbsolute(path) ? '/' : '.';
}

/** @param {string} path @param {string} [suffix] */
function basename(path, suffix) {
  const trimmed = withoutEndSlashes(path);
  const name = trimmed.slice(trimmed.lastIndexOf('/') + 1);
  return suffix && name.endsWith(suffix) && (name !== suffix || path === suffix) ? name.slice(0, -suffix.length) : name;
}

/** @param {string} path */
function extname(path) {
  const name = basename(path);
  const dot = name.lastIndexOf('.');
  return dot <= 0 || name === '..' ? '' : name.slice(dot);
}

/** @param {string} path */
function parse(path) {
  const [root, base, ext] = [isAbsolute(path) ? '/' : '', basename(path), extname(path)];
  const dir = withoutEndSlashes(path).includes('/') ? dirname(path) : root;
  return { root, dir, base, ext, name: base.slice(0, base.length - ext.length) };
}

/** @param {Partial<ReturnType<typeof parse>>} parts */
function format({ root = '', dir, base, name = '', ext = '' }) {
  const file = base || name + (ext && ext[0] !== '.' ? `.${ext}` : ext);
  return dir && dir !== root ? `${dir}/${file}` : root + file;
}

module.exports = {
  sep: '/', delimiter: ':', isAbsolute, normalize, join, resolve, relative, dirname, basename, extname, parse, format,
  toNamespacedPath: (/** @type {string} */ path) => path,
  /** @returns {unknown} */
  get posix() {
    return this;
  },
  get win32() {
    return require('../internal/errors.js').refusing('path.win32', Object.keys(this));
  },
};
