// `zlib`, without Brotli.

const { coded, refusing, unavailable } = require('../internal/errors.js');
const { withCallback } = require('../internal/loop.js');
const { Buffer, toBytes } = require('./buffer.js');

/** @param {string} method @param {unknown} data @param {Options} [options] */
function convert(method, data, options) {
  const refused = ['dictionary', 'strategy', 'info', 'maxOutputLength', 'finishFlush'].find((name) => options?.[name]);
  if (refused || (options?.windowBits ?? 15) !== 15) throw unavailable(`The option ${refused ?? 'windowBits'} of zlib`);
  const bytes = toBytes(data);
  const chosen = method === 'unzip' ? (bytes[0] === 0x1f ? 'gunzip' : 'inflate') : method;
  try {
    return toBytes(native.convert(chosen, bytes, options?.level));
  } catch (/** @type {any} */ cause) {
    throw coded('Z_DATA_ERROR', cause.message);
  }
}

/** A stream that converts its input once it has all of it. @param {Callback} operation */
function gathering(operation) {
  /** @type {Uint8Array[]} */
  const chunks = [];
  /** @type {Record<string, Callback>} */
  const steps = {
    transform: (chunk, _, done) => done(null, void chunks.push(chunk)),
    flush: (done) => withCallback(operation)(Buffer.concat(chunks), done),
  };
  return new (require('./stream_writable.js').Transform)(steps);
}

/** @type {Options} */
const zlib = {
  constants: { Z_NO_COMPRESSION: 0, Z_BEST_SPEED: 1, Z_BEST_COMPRESSION: 9, Z_DEFAULT_COMPRESSION: -1, Z_SYNC_FLUSH: 2 },
  crc32: native.crc32,
  ...refusing('zlib', ['brotliCompress', 'brotliCompressSync', 'brotliDecompress', 'brotliDecompressSync', 'createBrotliDecompress']),
};
for (const method of ['gzip', 'gunzip', 'deflate', 'inflate', 'deflateRaw', 'inflateRaw', 'unzip']) {
  zlib[`${method}Sync`] = convert.bind(null, method);
  zlib[method] = withCallback(zlib[`${method}Sync`]);
  zlib[`create${method[0].toUpperCase()}${method.slice(1)}`] = (/** @type {Options} */ options) =>
    gathering((data) => convert(method, data, options));
}

module.exports = zlib;
