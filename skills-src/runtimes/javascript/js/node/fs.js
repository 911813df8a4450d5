// `fs`.

const { refusing } = require('../internal/errors.js');
const { defer, withCallback } = require('../internal/loop.js');
const { Dirent, Stats } = require('./fs_stats.js');
const blocking = require('./fs_sync.js');

const constants = {
  F_OK: 0, X_OK: 1, W_OK: 2, R_OK: 4, COPYFILE_EXCL: 1, COPYFILE_FICLONE: 2, COPYFILE_FICLONE_FORCE: 4,
  S_IFMT: 0o170000, S_IFREG: 0o100000, S_IFDIR: 0o40000, S_IFLNK: 0o120000, S_IRWXU: 0o700, S_IRUSR: 0o400, S_IWUSR: 0o200,
  S_IXUSR: 0o100, S_IRWXG: 0o70, S_IRGRP: 0o40, S_IWGRP: 0o20, S_IXGRP: 0o10, S_IRWXO: 0o7, S_IROTH: 0o4, S_IWOTH: 0o2, S_IXOTH: 0o1,
  O_RDONLY: 0, O_WRONLY: 1, O_RDWR: 2, O_CREAT: 64, O_EXCL: 128, O_TRUNC: 512, O_APPEND: 1024,
};

/** @type {Options} */
const fs = {
  ...blocking,
  ...refusing('fs', ['watch', 'watchFile', 'unwatchFile']),
  constants,
  F_OK: 0, X_OK: 1, W_OK: 2, R_OK: 4,
  Dirent,
  Stats,
  createReadStream: (/** @type {any[]} */ ...values) => require('./fs_streams.js').createReadStream(values[0], values[1]),
  createWriteStream: (/** @type {any[]} */ ...values) => require('./fs_streams.js').createWriteStream(values[0], values[1]),
  get promises() {
    return require('./fs_promises.js');
  },
};
for (const [name, operation] of Object.entries(blocking)) fs[name.slice(0, -'Sync'.length)] = withCallback(operation);
for (const name of ['read', 'write']) {
  const plain = fs[name];
  // These two also hand the buffer back.
  fs[name] = (/** @type {any[]} */ ...values) =>
    plain(...values.slice(0, -1), (/** @type {unknown} */ error, length = 0) => values.at(-1)(error, length, values[1]));
}
fs.exists = (/** @type {unknown} */ file, /** @type {Callback} */ done) => defer(() => done(blocking.existsSync(file)));

module.exports = fs;
