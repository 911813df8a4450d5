// `crypto`: digests and chance. There are no ciphers or signatures.

const { coded, refusing, unavailable } = require('../internal/errors.js');
const { later, withCallback } = require('../internal/loop.js');
const { Buffer, fromBytes, toBytes } = require('./buffer.js');

const ALGORITHMS = ['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512'];

/** @param {string} name */
function algorithmOf(name) {
  const algorithm = name.toLowerCase().replace('-', '');
  if (!ALGORITHMS.includes(algorithm)) throw unavailable(`The digest ${name}`);
  return algorithm;
}

/** @param {string} name @param {unknown} data */
const digest = (name, data) => toBytes(native.digest(algorithmOf(name), toBytes(data)));

/** As RFC 2104 has it. @param {string} name @param {unknown} key @param {Uint8Array} data */
function hmac(name, key, data) {
  const size = /384|512/.test(name) ? 128 : 64;
  const block = Buffer.concat([toBytes(key).length > size ? digest(name, key) : toBytes(key)], size);
  const inner = digest(name, Buffer.concat([block.map((byte) => byte ^ 0x36), data]));
  return digest(name, Buffer.concat([block.map((byte) => byte ^ 0x5c), inner]));
}

class Hash {
  /** @type {Uint8Array[]} */
  #parts = [];
  #finish;
  #isDone = false;

  /** @param {(data: Uint8Array) => Uint8Array} finish */
  constructor(finish) {
    this.#finish = finish;
  }

  #checkIsOpen() {
    if (this.#isDone) throw coded('ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    this.#checkIsOpen();
    // A copy, since a script that hashes a file reuses its buffer.
    this.#parts.push(new Uint8Array(toBytes(data, encoding)));
    return this;
  }

  /** @param {string} [encoding] */
  digest(encoding) {
    this.#checkIsOpen();
    this.#isDone = true;
    return fromBytes(this.#finish(Buffer.concat(this.#parts)), encoding);
  }
}

/** @param {number} size */
const random = (size) => toBytes(native.random(size));

/** @param {ArrayBufferView} array */
function getRandomValues(array) {
  toBytes(array).set(random(array.byteLength));
  return array;
}

function randomUUID() {
  const bytes = random(16);
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toString('hex').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** @param {number} first @param {number} [second] */
function randomInt(first, second) {
  const [least, limit] = second === undefined ? [0, first] : [first, second];
  if (limit <= least) throw coded('ERR_OUT_OF_RANGE', 'The value of "max" is out of range', RangeError);
  // With 128 bits, the remainder's bias is too small to see.
  return least + Number(BigInt(`0x${random(16).toString('hex')}`) % BigInt(limit - least));
}

/** @param {Uint8Array} left @param {Uint8Array} right */
function timingSafeEqual(left, right) {
  if (left.length !== right.length) {
    throw coded('ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length', RangeError);
  }
  return left.reduce((difference, byte, index) => difference | (byte ^ right[index]), 0) === 0;
}

const subtle = {
  /** @param {any} algorithm @param {unknown} data */
  digest: (algorithm, data) => later(() => digest(algorithm.name ?? algorithm, data).buffer),
  ...refusing('crypto.subtle', ['decrypt', 'deriveBits', 'deriveKey', 'encrypt', 'generateKey', 'importKey', 'sign', 'verify']),
};

module.exports = {
  createHash: (/** @type {string} */ name) => new Hash(digest.bind(null, algorithmOf(name))),
  createHmac: (/** @type {string} */ name, /** @type {unknown} */ key) => new Hash(hmac.bind(null, algorithmOf(name), key)),
  /** @param {string} name @param {unknown} data */
  hash: (name, data, encoding = 'hex') => fromBytes(digest(name, data), encoding),
  getHashes: () => [...ALGORITHMS],
  /** @param {number} size @param {Callback} [done] */
  randomBytes: (size, done) => (done ? withCallback(random)(size, done) : random(size)),
  /** @param {any} array @param {number} [size] */
  randomFillSync: (array, offset = 0, size) => getRandomValues(array.subarray(offset, size === undefined ? size : offset + size)) && array,
  /** @type {Callback} */
  randomInt: (...values) => (typeof values.at(-1) === 'function' ? withCallback(randomInt)(...values) : randomInt(values[0], values[1])),
  getRandomValues, randomUUID, timingSafeEqual, subtle,
  webcrypto: { getRandomValues, randomUUID, subtle },
  ...refusing('crypto', [
    'createCipheriv', 'createDecipheriv', 'createECDH', 'createPrivateKey', 'createPublicKey', 'createSecretKey',
    'createSign', 'createVerify', 'generateKeyPair', 'generateKeyPairSync', 'hkdfSync', 'pbkdf2', 'pbkdf2Sync',
    'privateDecrypt', 'publicEncrypt', 'scrypt', 'scryptSync', 'sign', 'verify',
  ]),
};
