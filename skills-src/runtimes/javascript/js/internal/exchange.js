// One request and its whole response, for `fetch` and `http`.

const { coded } = require('./errors.js');

/** The host sets these, or refuses them. */
const HOSTS_OWN = /^(host|connection|keep-alive|transfer-encoding|upgrade|te|proxy-.*|http2-settings|content-length|accept-encoding)$/;

/** @type {[RegExp, string][]} */
const CODES = [
  [/denied the request/, 'EACCES'], [/timed out/, 'ETIMEDOUT'], [/name was not found/, 'ENOTFOUND'], [/refused/i, 'ECONNREFUSED'],
];

/** WASI passes no reason phrase on. @type {Record<number, string>} */
const STATUS_CODES = {
  200: 'OK', 201: 'Created', 202: 'Accepted', 204: 'No Content', 206: 'Partial Content', 301: 'Moved Permanently',
  302: 'Found', 303: 'See Other', 304: 'Not Modified', 307: 'Temporary Redirect', 308: 'Permanent Redirect',
  400: 'Bad Request', 401: 'Unauthorized', 402: 'Payment Required', 403: 'Forbidden', 404: 'Not Found',
  405: 'Method Not Allowed', 406: 'Not Acceptable', 408: 'Request Timeout', 409: 'Conflict', 410: 'Gone',
  413: 'Payload Too Large', 415: 'Unsupported Media Type', 422: 'Unprocessable Entity', 429: 'Too Many Requests',
  500: 'Internal Server Error', 501: 'Not Implemented', 502: 'Bad Gateway', 503: 'Service Unavailable',
  504: 'Gateway Timeout',
};

/** @param {string} credentials `user:password`. */
const basic = (credentials) => `Basic ${native.decode(new Uint8Array(native.encode(credentials, 'utf8')), 'base64')}`;

/** @param {string} method @param {string} address @param {Pairs} given Names in lower case. @param {Uint8Array} body @param {number} [timeout] */
function exchange(method, address, given, body, timeout) {
  const headers = given.filter(([name]) => !HOSTS_OWN.test(name));
  let url = address;
  const { username, password } = native.parseUrl(address) ?? {};
  if (username || password) {
    url = native.changeUrl(native.changeUrl(address, 'password', '').href, 'username', '').href;
    if (!headers.some(([name]) => name === 'authorization')) {
      headers.push(['authorization', basic(decodeURIComponent(`${username}:${password}`))]);
    }
  }
  if (body.length > 0 || /^P(OST|UT|ATCH)$/.test(method)) headers.push(['content-length', String(body.length)]);
  try {
    const [status, received, bytes] = native.request(method, url, headers, body, timeout);
    return { status, statusText: STATUS_CODES[status] ?? '', headers: received, body: new Uint8Array(bytes) };
  } catch (/** @type {any} */ cause) {
    throw coded(CODES.find(([pattern]) => pattern.test(cause.message))?.[1] ?? 'ECONNRESET', cause.message);
  }
}

module.exports = { STATUS_CODES, basic, exchange };
