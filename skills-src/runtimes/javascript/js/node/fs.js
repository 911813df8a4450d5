// `fs`.

const { refusing } = require('../internal/errors.js');
const { defer, withCallback } = require('../internal/loop.js');
const { Dirent, Stats } = require('./fs_stats.js');
const blocking = require('./fs_sync.js');

const constants = {
  F_OK: 0, X_OK: 1, W_OK: 2, R_OK: 4, COPYFILE_EXCL: 1,
  O_RDONLY: 0, O_WRONLY: 1, O_RDWR: 2, O_CREAT: 64, O_EXCL: 128, O_TRUNC: 512, O_APPEND: 1024,
};

/** @type {Options} */
const fs = {
  ...blocking,
  ...refusing('fs', ['watch', 'watchFile', 'unwatchFile']),
  constants,
  Dirent,
  Stats,
  createReadStream: (/** @type {any[]} */ ...values) => require('./fs_streams.js').createReadStream(values[0], values[1]),
  createWriteStream: (/** @type {any[]} */ ...values) => require('./fs_streams.js').createWriteStream(values[0], values[1]),
  get promises() {
    return require('./fs_promises.js');
  },
};
for (const [name, operation] of Object.entries(blocking)) fs[name.slice(0, -'Sync'.length)] = withCallback(operation);
fs.exists = (/** @type {unknown} */ file, /** @type {Callback} */ done) => defer(() => done(blocking.existsSync(file)));

module.exports = fs;
