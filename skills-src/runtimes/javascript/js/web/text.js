// `TextEncoder` and `TextDecoder`.

const errors = () => require('../internal/errors.js');

class TextEncoder {
  encoding = 'utf-8';

  encode(text = '') {
    return new Uint8Array(native.encode(text, 'utf8'));
  }
}

class TextDecoder {
  /** The end of a streamed chunk that was not a whole character. @type {Uint8Array} */
  #held = new Uint8Array();
  #isAtStart = true;

  constructor(label = 'utf-8', { fatal = false, ignoreBOM = false } = {}) {
    const encoding = native.encodingName(label);
    if (!encoding) throw errors().coded('ERR_ENCODING_NOT_SUPPORTED', `The "${label}" encoding is not supported`, RangeError);
    this.encoding = encoding;
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  /** @param {unknown} input @param {Options} [options] */
  decode(input = new Uint8Array(), { stream = false } = {}) {
    const { Buffer, toBytes } = require('../node/buffer.js');
    const bytes = Buffer.concat([this.#held, toBytes(input)]);
    let end = bytes.length;
    let [text, isMalformed] = native.decodeText(bytes, this.encoding);
    while (stream && isMalformed && text.endsWith('\ufffd') && end > bytes.length - 3) {
      [text, isMalformed] = native.decodeText(bytes.subarray(0, --end), this.encoding);
    }
    this.#held = bytes.subarray(end);
    if (isMalformed && this.fatal) {
      const message = `The encoded data was not valid for encoding ${this.encoding}`;
      throw errors().coded('ERR_ENCODING_INVALID_ENCODED_DATA', message, TypeError);
    }
    const hasMark = this.#isAtStart && !this.ignoreBOM && text.startsWith('\ufeff');
    this.#isAtStart = !stream || (this.#isAtStart && text === '');
    return hasMark ? text.slice(1) : text;
  }
}

module.exports = { TextEncoder, TextDecoder };
