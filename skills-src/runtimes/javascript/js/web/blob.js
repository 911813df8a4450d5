// `Blob`, `File` and `FormData`.

const { Buffer, toBytes } = require('../node/buffer.js');
const { PairList } = require('./pairs.js');

/** @type {WeakMap<object, Uint8Array>} */
const contents = new WeakMap();

/** @param {any} part @returns {Uint8Array} */
const bytesOf = (part) => contents.get(part) ?? toBytes(part instanceof ArrayBuffer || ArrayBuffer.isView(part) ? part : `${part}`);

class Blob {
  /** @param {unknown[]} parts @param {Options} [options] */
  constructor(parts = [], { type = '' } = {}) {
    contents.set(this, Buffer.concat(parts.map(bytesOf)));
    this.size = bytesOf(this).length;
    this.type = type.toLowerCase();
  }

  async bytes() { return new Uint8Array(bytesOf(this)); }
  async arrayBuffer() { return (await this.bytes()).buffer; }
  async text() { return native.decode(bytesOf(this), 'utf8'); }
  stream() { return require('./stream.js').streamOf(bytesOf(this)); }
  /** @param {number} [start] @param {number} [end] @param {string} [type] */
  slice(start, end, type) { return new Blob([bytesOf(this).subarray(start, end)], { type }); }
}

class File extends Blob {
  /** @param {unknown[]} parts @param {string} name @param {Options} [options] */
  constructor(parts, name, options) {
    super(parts, options);
    this.name = name;
    this.lastModified = options?.lastModified ?? Date.now();
  }
}

class FormData extends PairList {
  constructor() {
    super([], (value, name = value?.name ?? 'blob') => (value instanceof Blob ? new File([value], name, value) : `${value}`));
  }
}

/** @param {FormData} form */
function multipart(form) {
  const boundary = `----formdata-${toBytes(native.random(12)).toString('hex')}`;
  /** @param {string} text */
  const quoted = (text) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts = [...form].flatMap(([name, value]) => {
    const file = value instanceof File && `; filename=${quoted(value.name)}\r\nContent-Type: ${value.type || 'application/octet-stream'}`;
    return [`--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}${file || ''}\r\n\r\n`, value, '\r\n'];
  });
  return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
}

module.exports = { Blob, File, FormData, bytesOf, multipart };
