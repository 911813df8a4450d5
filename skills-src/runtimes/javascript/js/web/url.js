// `URL` and `URLSearchParams`.

const { PairList } = require('./pairs.js');

const INSPECT = Symbol.for('nodejs.util.inspect.custom');
/** @type {UrlPart[]} */
const SETTABLE = ['protocol', 'username', 'password', 'host', 'hostname', 'port', 'pathname', 'search', 'hash'];

class URLSearchParams extends PairList {
  /** @param {any} [initial] @param {(query: string) => void} [onChange] For the URL that owns it. */
  constructor(initial, onChange) {
    const pairs = typeof initial === 'string' ? native.parseQuery(initial.replace(/^\?/, '')) : initial;
    super(pairs, String, onChange && (() => onChange(this.toString())));
  }

  toString() {
    return native.formatQuery([...this].map(([name, value]) => [name.toWellFormed(), value.toWellFormed()]));
  }

  get [Symbol.toStringTag]() {
    return 'URLSearchParams';
  }

  /** @param {number} _depth @param {Options} _options @param {Callback} inspect */
  [INSPECT](_depth, _options, inspect) {
    const entries = [...this].map(([name, value]) => `${inspect(name)} => ${inspect(value)}`).join(', ');
    return `URLSearchParams {${entries && ` ${entries} `}}`;
  }
}

/** @param {unknown} input @param {unknown} [base] */
const parse = (input, base) => native.parseUrl(String(input), base === undefined ? base : String(base));

/** @param {unknown} input @param {unknown} [base] */
function parseOrThrow(input, base) {
  const parts = parse(input, base);
  if (!parts) throw Object.assign(new TypeError('Invalid URL'), { code: 'ERR_INVALID_URL', input: String(input) });
  return parts;
}

class Address {
  #parts;
  /** @type {URLSearchParams | undefined} */
  #query;

  /** @param {unknown} input @param {unknown} [base] */
  constructor(input, base) {
    this.#parts = parseOrThrow(input, base);
  }

  static {
    for (const part of SETTABLE) {
      Object.defineProperty(this.prototype, part, {
        /** @this {Address} */
        get() {
          return this.#parts[part];
        },
        /** @this {Address} @param {unknown} value */
        set(value) {
          this.#parts = native.changeUrl(this.href, part, String(value));
          if (part === 'search') this.#query = undefined;
        },
      });
    }
  }

  /** @param {unknown} input @param {unknown} [base] */
  static canParse(input, base) {
    return parse(input, base) !== undefined;
  }

  get href() {
    return this.#parts.href;
  }

  set href(value) {
    this.#parts = parseOrThrow(value);
    this.#query = undefined;
  }

  get origin() {
    return this.#parts.origin;
  }

  get searchParams() {
    this.#query ??= new URLSearchParams(this.#parts.search, (query) => {
      this.#parts = native.changeUrl(this.href, 'search', query);
    });
    return this.#query;
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }

  /** @param {number} _depth @param {Options} options @param {Callback} inspect */
  [INSPECT](_depth, options, inspect) {
    const parts = SETTABLE.slice(0, -1).map((part) => [part, this.#parts[part]]);
    const { href, origin, hash } = this.#parts;
    return `URL ${inspect({ href, origin, ...Object.fromEntries(parts), searchParams: this.searchParams, hash }, options)}`;
  }
}

/** With the properties that the static block adds. */
const URL = /** @type {{new (input: unknown, base?: unknown): Address & UrlParts, canParse: typeof Address.canParse}} */ (
  /** @type {unknown} */ (Object.defineProperty(Address, 'name', { value: 'URL' }))
);

module.exports = { URL, URLSearchParams };
