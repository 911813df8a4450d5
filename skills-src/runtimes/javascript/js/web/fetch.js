// `fetch`, `Request` and `Response`.

const { exchange } = require('../internal/exchange.js');
const { later } = require('../internal/loop.js');
const { Blob, FormData, bytesOf, multipart } = require('./blob.js');
const { Headers } = require('./headers.js');
const { URL, URLSearchParams } = require('./url.js');

const MAX_REDIRECTS = 20;
/** Any other header may be a credential, and stays behind when a redirect changes the origin. */
const CROSSES_ORIGINS = ['accept', 'accept-language', 'content-type', 'range', 'user-agent'];

/** @param {any} content */
function typeOf(content) {
  if (content instanceof URLSearchParams) return 'application/x-www-form-urlencoded;charset=UTF-8';
  return typeof content === 'string' ? 'text/plain;charset=UTF-8' : content instanceof Blob && content.type;
}

/** Bytes, a stream or nothing, for each request and response. @type {WeakMap<object, any>} */
const contents = new WeakMap();

class Body {
  bodyUsed = false;

  /** @param {any} given @param {unknown} headers */
  constructor(given, headers) {
    const content = given instanceof FormData ? multipart(given) : (given ?? null);
    this.headers = new Headers(headers);
    if (typeOf(content) && !this.headers.has('content-type')) this.headers.set('content-type', typeOf(content));
    contents.set(this, content === null || content[Symbol.asyncIterator] ? content : bytesOf(content));
  }

  get body() {
    const content = contents.get(this);
    if (content instanceof Uint8Array) contents.set(this, require('./stream.js').streamOf(content));
    return contents.get(this);
  }

  async bytes() {
    if (this.bodyUsed) throw new TypeError('Body is unusable: Body has already been read');
    this.bodyUsed = true;
    const content = contents.get(this) ?? [];
    if (content instanceof Uint8Array) return new Uint8Array(content);
    const chunks = [];
    for await (const chunk of content) chunks.push(chunk);
    return new Blob(chunks).bytes();
  }

  async arrayBuffer() { return (await this.bytes()).buffer; }
  async blob() { return new Blob([await this.bytes()], { type: this.headers.get('content-type') ?? '' }); }
  async json() { return JSON.parse(await this.text()); }

  async text() {
    const text = native.decode(await this.bytes(), 'utf8');
    return text.startsWith('\ufeff') ? text.slice(1) : text;
  }
}

class Request extends Body {
  /** @param {any} input @param {Options} [options] */
  constructor(input, options = {}) {
    /** @type {Options} */
    const base = input instanceof Request ? input : {};
    super(options.body ?? contents.get(base), options.headers ?? base.headers);
    if (!URL.canParse(base.url ?? input)) throw new TypeError(`Failed to parse URL from ${input}`);
    /** @type {string} */
    this.url = new URL(base.url ?? input).href;
    /** @type {string} */
    this.method = (options.method ?? base.method ?? 'GET').toUpperCase();
    this.redirect = options.redirect ?? base.redirect ?? 'follow';
    this.signal = options.signal ?? base.signal;
    if (contents.get(this) && /^(GET|HEAD)$/.test(this.method)) throw new TypeError('Request with GET/HEAD method cannot have body.');
  }

  clone() {
    return new Request(this);
  }
}

class Response extends Body {
  url = '';
  redirected = false;

  /** @param {unknown} [body] @param {Options} [options] */
  constructor(body, { status = 200, statusText = '', headers } = {}) {
    super(body, headers);
    this.status = status;
    this.statusText = statusText;
    this.ok = status >= 200 && status < 300;
  }

  /** @param {unknown} data @param {Options} [options] */
  static json(data, options) {
    return new Response(new Blob([JSON.stringify(data)], { type: 'application/json' }), options);
  }

  clone() {
    return Object.assign(new Response(contents.get(this), this), { url: this.url, redirected: this.redirected });
  }
}

/** @param {Request} request @param {Uint8Array} content */
function follow({ url: first, method: firstMethod, headers: given, redirect, signal }, content) {
  let [url, method, body] = [new URL(first), firstMethod, content];
  let headers = [...new Headers({ accept: '*/*', 'user-agent': 'node', ...Object.fromEntries(given) })];
  for (let count = 0; count <= MAX_REDIRECTS; count++) {
    const received = exchange(method, url.href, headers, body, signal ? require('./events.js').timeLeft(signal) : undefined);
    const { status } = received;
    const location = [301, 302, 303, 307, 308].includes(status) && received.headers.find(([name]) => name === 'location');
    if (!location || redirect === 'manual') {
      return Object.assign(new Response(received.body, received), { url: url.href, redirected: count > 0 });
    }
    if (redirect === 'error') throw new Error('unexpected redirect');
    const next = new URL(location[1], url);
    if (next.origin !== url.origin) headers = headers.filter(([name]) => CROSSES_ORIGINS.includes(name));
    if ((status === 303 && method !== 'HEAD') || (status < 303 && method === 'POST')) {
      [method, body] = ['GET', new Uint8Array()];
      headers = headers.filter(([name]) => !name.startsWith('content-'));
    }
    url = next;
  }
  throw new Error('redirect count exceeded');
}

/** @param {unknown} input @param {Options} [options] */
async function fetch(input, options) {
  const request = new Request(input, options ?? {});
  const content = await request.bytes();
  try {
    return await later(() => (request.signal?.aborted ? undefined : follow(request, content)));
  } catch (cause) {
    throw new TypeError('fetch failed', { cause });
  } finally {
    // Lets the timers that fell due during the request fire, since one of them may abort it.
    if (request.signal) await later(() => request.signal.throwIfAborted());
  }
}

module.exports = { fetch, Request, Response };
