// `fs/promises`.

const { later } = require('../internal/loop.js');
const fs = require('./fs.js');

class FileHandle {
  /** @param {number} fd */
  constructor(fd) {
    this.fd = fd;
  }

  /** @param {Uint8Array} buffer @param {unknown[]} rest */
  read(buffer, ...rest) { return later(() => ({ bytesRead: fs.readSync(this.fd, buffer, ...rest), buffer })); }
  /** @param {Bytes} buffer @param {unknown[]} rest */
  write(buffer, ...rest) { return later(() => ({ bytesWritten: fs.writeSync(this.fd, buffer, ...rest), buffer })); }
  /** @param {unknown} [options] */
  readFile(options) { return later(() => fs.readFileSync(this.fd, options)); }
  /** @param {unknown[]} values */
  writeFile(...values) { return later(() => fs.writeFileSync(this.fd, ...values)); }
  /** @param {unknown[]} values */
  appendFile(...values) { return this.writeFile(...values); }
  /** @param {number} [length] */
  truncate(length) { return later(() => fs.ftruncateSync(this.fd, length)); }
  stat() { return later(() => fs.fstatSync(this.fd)); }
  sync() { return later(() => fs.fsyncSync(this.fd)); }
  close() { return later(() => fs.closeSync(this.fd)); }
}

const NAMES = [
  'access', 'appendFile', 'chmod', 'chown', 'copyFile', 'cp', 'link', 'lstat', 'mkdir', 'mkdtemp', 'opendir', 'readFile',
  'readdir', 'readlink', 'realpath', 'rename', 'rm', 'rmdir', 'stat', 'statfs', 'symlink', 'truncate', 'unlink', 'utimes',
  'writeFile',
];

/** @type {Options} */
const promises = {
  constants: fs.constants,
  watch: fs.watch,
  open: (/** @type {unknown[]} */ ...values) => later(() => new FileHandle(fs.openSync(...values))),
};
for (const name of NAMES) {
  const operation = fs[`${name}Sync`];
  promises[name] = (/** @type {unknown[]} */ ...values) => later(() => operation(...values));
}

module.exports = promises;
