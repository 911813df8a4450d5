// `buffer`.

const errors = () => require('../internal/errors.js');

/** @type {Record<string, string>} */
const ENCODINGS = {
  utf8: 'utf8', 'utf-8': 'utf8', hex: 'hex', base64: 'base64', base64url: 'base64url', ascii: 'ascii', latin1: 'latin1',
  binary: 'latin1', utf16le: 'utf16le', 'utf-16le': 'utf16le', ucs2: 'utf16le', 'ucs-2': 'utf16le',
};

/** @param {unknown} [name] */
function encodingOf(name) {
  const encoding = ENCODINGS[typeof name === 'string' && name ? name.toLowerCase() : 'utf8'];
  if (!encoding) throw errors().coded('ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`, TypeError);
  return encoding;
}

/** @param {Bytes | number} wanted @param {unknown} encoding */
const toPattern = (wanted, encoding) => (typeof wanted === 'number' ? Uint8Array.of(wanted) : toBytes(wanted, encoding));

class ByteBuffer extends Uint8Array {
  /** @param {string} [encoding] @param {number} [start] @param {number} [end] */
  toString(encoding, start, end) {
    return native.decode(this.subarray(start, end), encodingOf(encoding));
  }

  toJSON() {
    return { type: 'Buffer', data: [...this] };
  }

  /** @param {number} [start] @param {number} [end] */
  slice(start, end) {
    return this.subarray(start, end);
  }

  /** @param {Uint8Array} other */
  compare(other) {
    return native.compare(this, other);
  }

  /** @param {Uint8Array} other */
  equals(other) {
    return this.compare(other) === 0;
  }

  /** @param {Uint8Array} target */
  copy(target, offset = 0, start = 0, end = this.length) {
    const part = this.subarray(start, Math.min(end, start + target.length - offset));
    target.set(part, offset);
    return part.length;
  }

  /** @param {string} text @param {any[]} rest An offset, a length and an encoding, each optional. */
  write(text, ...rest) {
    const encoding = typeof rest.at(-1) === 'string' ? rest.pop() : undefined;
    return toBytes(text, encoding).copy(this, rest[0], 0, rest[1]);
  }

  /** @param {Bytes | number} value @param {any[]} rest A start, an end and an encoding, each optional. */
  fill(value, ...rest) {
    const encoding = typeof rest.at(-1) === 'string' ? rest.pop() : undefined;
    if (typeof value === 'number') return super.fill(value, ...rest);
    const pattern = toBytes(value, encoding);
    this.subarray(...rest).forEach((_, index, part) => (part[index] = pattern[index % pattern.length]));
    return this;
  }

  /** @param {Bytes | number} wanted @param {any} [from] @param {string} [encoding] */
  indexOf(wanted, from, encoding) {
    if (typeof wanted === 'number') return super.indexOf(wanted, from);
    const rest = this.subarray(from);
    const index = native.find(rest, toPattern(wanted, encoding ?? from));
    return index < 0 ? -1 : index + this.length - rest.length;
  }

  /** @param {Bytes | number} wanted @param {string} [encoding] */
  lastIndexOf(wanted, from = this.length, encoding) {
    const pattern = toPattern(wanted, encoding);
    return native.find(this.subarray(0, (from < 0 ? this.length + from : from) + pattern.length), pattern, true);
  }

  /** @param {Bytes | number} wanted @param {number} [from] @param {string} [encoding] */
  includes(wanted, from, encoding) {
    return this.indexOf(wanted, from, encoding) >= 0;
  }

  [Symbol.for('nodejs.util.inspect.custom')]() {
    const more = this.length - 50;
    const rest = more > 0 ? ` ... ${more} more byte${more > 1 ? 's' : ''}` : '';
    return `<Buffer ${this.toString('hex', 0, 50).replace(/..(?!$)/g, '$& ')}${rest}>`;
  }
}

/** Adds a `read` and a `write` method. @param {string} name @param {string} type As `DataView` has it. @param {number} size */
function addNumber(name, type, size) {
  /** @param {Uint8Array} bytes @param {number} offset @returns {any} */
  const view = (bytes, offset) => {
    if (offset >= 0 && offset + size <= bytes.length) return new DataView(bytes.buffer, bytes.byteOffset + offset, size);
    throw errors().coded('ERR_OUT_OF_RANGE', `The value of "offset" is out of range. Received ${offset}`, RangeError);
  };
  const isLittle = name.endsWith('LE');
  Object.assign(ByteBuffer.prototype, {
    /** @this {Uint8Array} */
    [`read${name}`](offset = 0) {
      return view(this, offset)[`get${type}`](0, isLittle);
    },
    /** @this {Uint8Array} @param {number | bigint} value */
    [`write${name}`](value, offset = 0) {
      view(this, offset)[`set${type}`](0, value, isLittle);
      return offset + size;
    },
  });
}
for (const bits of [8, 16, 32, 64]) {
  const big = bits === 64 ? 'Big' : '';
  for (const order of bits === 8 ? [''] : ['LE', 'BE']) {
    addNumber(`${big}Int${bits}${order}`, `${big}Int${bits}`, bits / 8);
    addNumber(`${big}UInt${bits}${order}`, `${big}Uint${bits}`, bits / 8);
    addNumber(`${big}Uint${bits}${order}`, `${big}Uint${bits}`, bits / 8);
    if (bits >= 32) addNumber((big ? 'Double' : 'Float') + order, `Float${bits}`, bits / 8);
  }
}

/** A buffer of a string, or over the memory of anything that has bytes. @param {any} data @param {unknown} [encoding] */
function toBytes(data, encoding) {
  if (typeof data === 'string') return new ByteBuffer(native.encode(data, encodingOf(encoding)));
  if (data instanceof ByteBuffer) return data;
  if (data instanceof ArrayBuffer) return new ByteBuffer(data);
  if (ArrayBuffer.isView(data)) return new ByteBuffer(/** @type {ArrayBuffer} */ (data.buffer), data.byteOffset, data.byteLength);
  throw errors().wrongType('data', 'of type string or an instance of Buffer, TypedArray, or DataView', data);
}

/** Text in the encoding, or a buffer if there is none. @param {unknown} data @param {unknown} [encoding] @returns {any} */
function fromBytes(data, encoding) {
  return typeof encoding === 'string' && encoding !== 'buffer' ? toBytes(data).toString(encoding) : toBytes(data);
}

/** @param {any} value @param {any} [offsetOrEncoding] @param {number} [length] */
function from(value, offsetOrEncoding, length) {
  if (value instanceof ArrayBuffer) return new ByteBuffer(value, offsetOrEncoding, length);
  if (value?.type === 'Buffer') return new ByteBuffer(value.data);
  return typeof value === 'object' && value?.length >= 0 ? new ByteBuffer(value) : toBytes(value, offsetOrEncoding);
}

/** @param {Uint8Array[]} parts */
function concat(parts, length = parts.reduce((sum, part) => sum + part.length, 0)) {
  const whole = new ByteBuffer(length);
  parts.reduce((offset, part) => offset + toBytes(part).copy(whole, offset), 0);
  return whole;
}

/** A plain function, since old code calls it without `new`. @param {any} value @param {any} [second] @param {number} [length] */
function create(value, second, length) {
  return typeof value === 'number' ? new ByteBuffer(value) : from(value, second, length);
}
const Buffer = Object.assign(create, {
  prototype: ByteBuffer.prototype,
  from,
  concat,
  compare: native.compare,
  /** @param {number} size @param {Bytes | number} [value] */
  alloc: (size, value, encoding = 'utf8') => (value ? new ByteBuffer(size).fill(value, 0, size, encoding) : new ByteBuffer(size)),
  allocUnsafe: (/** @type {number} */ size) => new ByteBuffer(size),
  allocUnsafeSlow: (/** @type {number} */ size) => new ByteBuffer(size),
  byteLength: (/** @type {unknown} */ data, encoding = 'utf8') => toBytes(data, encoding).length,
  isBuffer: (/** @type {unknown} */ value) => value instanceof ByteBuffer,
  isEncoding: (/** @type {unknown} */ name) => Object.hasOwn(ENCODINGS, String(name).toLowerCase()),
});
Object.setPrototypeOf(Object.defineProperty(Buffer, 'name', { value: 'Buffer' }), Uint8Array);
Object.defineProperty(ByteBuffer.prototype, 'constructor', { value: Buffer });

const invalidCharacter = () => new (require('../web/events.js').DOMException)('Invalid character', 'InvalidCharacterError');

/** @param {unknown} text */
function atob(text) {
  if (/[^\sA-Za-z\d+/=]/.test(`${text}`)) throw invalidCharacter();
  return toBytes(`${text}`, 'base64').toString('latin1');
}

/** @param {unknown} text */
function btoa(text) {
  if (/[\u0100-\uffff]/.test(`${text}`)) throw invalidCharacter();
  return toBytes(`${text}`, 'latin1').toString('base64');
}

module.exports = {
  Buffer, atob, btoa, toBytes, fromBytes, encodingOf,
  constants: { MAX_LENGTH: 2 ** 31 - 1, MAX_STRING_LENGTH: 2 ** 29 - 24 },
  /** @returns {unknown} */
  get Blob() {
    return require('../web/blob.js').Blob;
  },
  /** @returns {unknown} */
  get File() {
    return require('../web/blob.js').File;
  },
};
