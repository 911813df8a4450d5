// `url`.

const { coded } = require('../internal/errors.js');
const { URL, URLSearchParams } = require('../web/url.js');
const path = require('./path.js');

/** Stands in for the missing part of a relative URL. */
const NOWHERE = 'relative://relative';

/** @param {unknown} url */
function fileURLToPath(url) {
  const { protocol, pathname } = new URL(url);
  if (protocol !== 'file:') throw coded('ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file', TypeError);
  return decodeURIComponent(pathname);
}

/** @param {string} file */
function pathToFileURL(file) {
  const absolute = path.resolve(file).replace(/(?<!\/)$/, file.endsWith('/') ? '/' : '');
  return new URL(`file://${absolute.replace(/[%\\?#\s]/g, encodeURIComponent)}`);
}

/** @param {Options} url */
function urlToHttpOptions({ protocol, hostname, hash, search, pathname, href, port, username, password }) {
  const auth = (username || password) && { auth: decodeURIComponent(`${username}:${password}`) };
  return { protocol, hostname, hash, search, pathname, path: pathname + search, href, ...(port && { port: +port }), ...auth };
}

/** The old interface. @param {string} text */
function parse(text, parsesQuery = false) {
  const isAbsolute = URL.canParse(text);
  const url = new URL(text, NOWHERE);
  const [protocol, host, port, hostname] = [url.protocol, url.host, url.port, url.hostname].map((part) => (isAbsolute && part) || null);
  const pathname = isAbsolute ? url.pathname : text.split(/[?#]/)[0] || null;
  const query = parsesQuery ? require('./querystring.js').parse(url.search.slice(1)) : url.search.slice(1) || null;
  return {
    protocol, slashes: host ? true : null, auth: urlToHttpOptions(url).auth ?? null, host, port, hostname,
    hash: url.hash || null, search: url.search || null, query, pathname, path: (pathname ?? '') + url.search || null,
    href: isAbsolute ? url.href : text,
  };
}

/** @param {any} url */
function format(url) {
  if (typeof url === 'string' || url instanceof URL) return String(url);
  const host = url.host ?? (url.hostname ?? '') + (url.port ? `:${url.port}` : '');
  const query = url.search ?? (typeof url.query === 'object' ? require('./querystring.js').stringify(url.query) : '');
  const start = (url.protocol?.replace(/:?$/, ':') ?? '') + (host && `//${url.auth ? `${url.auth}@` : ''}${host}`);
  const pathname = host ? url.pathname?.replace(/^\/?/, '/') : url.pathname;
  return start + (pathname ?? '') + (query && query.replace(/^\??/, '?')) + (url.hash?.replace(/^#?/, '#') ?? '');
}

/** @param {string} from @param {string} to */
const resolve = (from, to) => new URL(to, new URL(from, NOWHERE)).href.replace(NOWHERE, '');

module.exports = { URL, URLSearchParams, fileURLToPath, pathToFileURL, urlToHttpOptions, parse, format, resolve };
