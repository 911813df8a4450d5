// `http` and `https`, as clients.

const { coded, refusing } = require('../internal/errors.js');
const { STATUS_CODES, basic, exchange } = require('../internal/exchange.js');
const { defer } = require('../internal/loop.js');
const { Buffer } = require('./buffer.js');
const EventEmitter = require('./events.js');
const { Readable } = require('./stream_readable.js');
const { Writable } = require('./stream_writable.js');
const { URL, urlToHttpOptions } = require('./url.js');

class IncomingMessage extends Readable {
  httpVersion = '1.1';
  complete = true;
  /** @type {Options} */
  headers = {};

  /** @param {ReturnType<typeof exchange>} response */
  constructor({ status, statusText, headers, body }) {
    super();
    this.statusCode = status;
    this.statusMessage = statusText;
    this.rawHeaders = headers.flat();
    for (const [name, value] of headers) {
      const all = [this.headers[name] ?? [], value].flat();
      this.headers[name] = name === 'set-cookie' ? all : all.join(', ');
    }
    this.push(body);
    this.push(null);
  }
}

class ClientRequest extends Writable {
  /** @type {Map<string, unknown>} */
  #headers = new Map();
  /** @type {Uint8Array[]} */
  #chunks = [];
  #options;

  /** @param {Options} options */
  constructor(options) {
    super();
    this.#options = options;
    this.method = (options.method ?? 'GET').toUpperCase();
    this.protocol = options.protocol;
    this.host = options.hostname ?? options.host ?? 'localhost';
    this.path = options.path ?? '/';
    if (options.socketPath) refusing('http', ['socketPath']).socketPath();
    if (options.auth) this.setHeader('authorization', basic(options.auth));
    for (const [name, value] of Object.entries(options.headers ?? {})) this.setHeader(name, value);
    options.signal?.addEventListener('abort', () => this.destroy(require('../web/events.js').abortError(options.signal)));
  }

  /** @param {string} name @param {unknown} value */
  setHeader(name, value) {
    this.#headers.set(name.toLowerCase(), value);
    return this;
  }

  /** @param {string} name */
  getHeader(name) { return this.#headers.get(name.toLowerCase()); }
  /** @param {string} name */
  hasHeader(name) { return this.#headers.has(name.toLowerCase()); }
  /** @param {string} name */
  removeHeader(name) { this.#headers.delete(name.toLowerCase()); }
  getHeaders() { return Object.fromEntries(this.#headers); }
  abort() { this.destroy(); }
  // The host manages connections.
  setNoDelay() {}
  setSocketKeepAlive() {}
  flushHeaders() {}

  /** @param {number} timeout @param {Callback} [listener] */
  setTimeout(timeout, listener) {
    this.#options.timeout = timeout;
    return listener ? this.once('timeout', listener) : this;
  }

  /** @param {Uint8Array} chunk @param {string} _encoding @param {Callback} done */
  _write(chunk, _encoding, done) {
    this.#chunks.push(chunk);
    done();
  }

  /** @param {Callback} done */
  _final(done) {
    defer(() => this.destroyed || this.#send(done));
  }

  /** @param {Callback} done */
  #send(done) {
    const { port, timeout, signal } = this.#options;
    const url = `${this.protocol}//${this.host}${port ? `:${port}` : ''}${this.path}`;
    const headers = [...this.#headers].flatMap(([name, value]) => [value].flat().map((item) => [name, String(item)]));
    const limit = timeout || (signal && require('../web/events.js').timeLeft(signal));
    let response;
    try {
      response = exchange(this.method, url, /** @type {Pairs} */ (headers), Buffer.concat(this.#chunks), limit);
    } catch (/** @type {any} */ error) {
      const isTimeout = error.code === 'ETIMEDOUT' && this.emit('timeout');
      return done(isTimeout ? coded('ECONNRESET', 'socket hang up') : error);
    }
    this.emit('response', new IncomingMessage(response));
    return defer(done);
  }
}

/** Holds its options, which have no effect: the host makes the connections. */
class Agent extends EventEmitter {
  /** @param {Options} [options] */
  constructor(options = {}) {
    super();
    this.options = options;
  }

  destroy() {}
}

/** @param {'http:' | 'https:'} protocol */
function forProtocol(protocol) {
  /** @param {any[]} values A URL, options and a callback, each optional. */
  function request(...values) {
    const listener = typeof values.at(-1) === 'function' ? values.pop() : undefined;
    const parts = values.map((value) => (typeof value === 'string' || value instanceof URL ? urlToHttpOptions(new URL(value)) : value));
    const options = Object.assign({}, ...parts);
    options.protocol ??= protocol;
    if (options.protocol !== protocol) {
      throw coded('ERR_INVALID_PROTOCOL', `Protocol "${options.protocol}" not supported. Expected "${protocol}"`, TypeError);
    }
    const outgoing = new ClientRequest(options);
    return listener ? outgoing.once('response', listener) : outgoing;
  }
  return {
    request, Agent, ClientRequest, IncomingMessage, STATUS_CODES,
    get: (/** @type {unknown[]} */ ...values) => request(...values).end(),
    globalAgent: new Agent(),
    METHODS: ['DELETE', 'GET', 'HEAD', 'OPTIONS', 'PATCH', 'POST', 'PUT'],
    ...refusing(protocol.slice(0, -1), ['createServer', 'Server', 'ServerResponse']),
  };
}

module.exports = { forProtocol };
