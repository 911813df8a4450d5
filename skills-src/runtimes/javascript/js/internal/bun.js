// The part of Bun's global that scripts use for files and streams.

const fs = require('../node/fs_sync.js');
const path = require('../node/path.js');
const { Blob } = require('../web/blob.js');
const { refusing } = require('./errors.js');
const { later } = require('./loop.js');
const state = require('./state.js');

class BunFile {
  /** @param {any} name A path, a file URL or a descriptor. */
  constructor(name) {
    this.name = name;
  }

  get size() {
    return fs.statSync(this.name, { throwIfNoEntry: false })?.size ?? 0;
  }

  exists() {
    return later(() => fs.statSync(this.name, { throwIfNoEntry: false })?.isFile() ?? false);
  }

  text() {
    return later(() => fs.readFileSync(this.name, 'utf8'));
  }

  async json() {
    return JSON.parse(await this.text());
  }

  bytes() {
    return later(() => new Uint8Array(fs.readFileSync(this.name)));
  }

  async arrayBuffer() {
    return (await this.bytes()).buffer;
  }

  stream() {
    return new Blob([fs.readFileSync(this.name)]).stream();
  }

  /** @param {unknown} data */
  write(data) {
    return write(this, data);
  }
}

/** @param {any} destination @param {any} data */
async function write(destination, data) {
  const target = destination instanceof BunFile ? destination.name : destination;
  const bytes = await new Blob([data.arrayBuffer ? await data.arrayBuffer() : data]).bytes();
  if (typeof target === 'string') fs.mkdirSync(path.dirname(target), { recursive: true });
  fs.writeFileSync(target, bytes);
  return bytes.length;
}

module.exports = {
  /** The Bun whose behaviour this follows. */
  version: '1.1.0',
  argv: state.argv,
  main: state.argv[1],
  env: state.environment,
  stdin: new BunFile(0),
  stdout: new BunFile(1),
  stderr: new BunFile(2),
  file: (/** @type {unknown} */ name) => new BunFile(name),
  write,
  sleep: (/** @type {number} */ millis) => require('../node/timers.js').promises.setTimeout(millis),
  sleepSync: native.sleep,
  ...refusing('Bun', ['$', 'Glob', 'build', 'connect', 'listen', 'serve', 'spawn', 'spawnSync', 'which']),
};
