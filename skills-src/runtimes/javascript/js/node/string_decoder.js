// `string_decoder`.

const { Buffer, encodingOf, toBytes } = require('./buffer.js');

/** How many bytes at the end belong to a character that is not whole yet. @param {Uint8Array} bytes @param {string} encoding */
function unfinished(bytes, encoding) {
  if (encoding.startsWith('base64')) return bytes.length % 3;
  if (encoding === 'utf16le') return bytes.length % 2;
  for (let back = 1; encoding === 'utf8' && back <= Math.min(3, bytes.length); back++) {
    const leadingOnes = Math.clz32(~(bytes[bytes.length - back] << 24));
    if (leadingOnes !== 1) return leadingOnes > back ? back : 0;
  }
  return 0;
}

class StringDecoder {
  /** @type {Uint8Array} */
  #held = new Uint8Array();

  /** @param {string} [encoding] */
  constructor(encoding) {
    this.encoding = encodingOf(encoding);
  }

  /** @param {Bytes} chunk */
  write(chunk) {
    if (typeof chunk === 'string') return chunk;
    const bytes = Buffer.concat([this.#held, toBytes(chunk)]);
    const end = bytes.length - unfinished(bytes, this.encoding);
    this.#held = bytes.subarray(end);
    return bytes.toString(this.encoding, 0, end);
  }

  /** @param {Bytes} chunk */
  end(chunk = '') {
    const text = this.write(chunk) + native.decode(this.#held, this.encoding);
    this.#held = new Uint8Array();
    return text;
  }
}

module.exports = { StringDecoder };
