// The blocking functions of `fs`. Its callbacks and promises are made from these.

const { attempt, coded, refusing, systemError, unavailable, wrongType } = require('../internal/errors.js');
const { creating, modeOf, umask } = require('./fs_modes.js');
const { Dirent, Stats } = require('./fs_stats.js');
const path = require('./path.js');

const buffer = () => require('./buffer.js');

/** @type {Record<string, string>} */
const WAYS = { r: 'r', w: 'wct', a: 'ac', x: 'x', '+': 'rw' };

/** @param {number} descriptor */
const isStandard = (descriptor) => descriptor <= 2;
/** @param {unknown} options @returns {Options} */
function optionsOf(options) {
  /** @type {Options} */
  const all = typeof options === 'string' ? { encoding: options } : (options ?? {});
  if (all.signal?.aborted) throw Object.assign(coded('ABORT_ERR', 'The operation was aborted'), { name: 'AbortError' });
  return all;
}

/** @param {any} file @returns {string} */
function nameOf(file) {
  if (typeof file === 'string') return file;
  if (file instanceof Uint8Array) return native.decode(file, 'utf8');
  if (file?.href) return require('./url.js').fileURLToPath(file);
  throw wrongType('path', 'of type string or an instance of Buffer or URL', file);
}

/** @template T @param {string} syscall @param {unknown} file @param {(absolute: string) => T} operation */
function at(syscall, file, operation) {
  const name = nameOf(file);
  if (name === '') throw systemError('ENOENT', syscall, name);
  return attempt(() => operation(path.resolve(name)), syscall, name);
}

/** @param {string | number} flags */
function waysOf(flags) {
  if (typeof flags === 'string') return [...flags].map((letter) => WAYS[letter] ?? '').join('');
  const extras = Object.entries({ c: 64, x: 128, t: 512, a: 1024 }).filter(([, bit]) => flags & bit);
  return ['r', 'w', 'rw'][flags & 3] + extras.map(([way]) => way).join('');
}

/** @param {unknown} file @param {string | number} [flags] @param {unknown} [mode] Of a file that this creates. */
function openSync(file, flags = 'r', mode) {
  const isNew = mode !== undefined && mode !== null && !existsSync(file);
  const descriptor = at('open', file, (name) => creating(mode, () => native.open(name, waysOf(flags))));
  const wanted = isNew ? modeOf(mode) & ~umask() : undefined;
  if (wanted !== undefined && wanted !== (0o666 & ~umask())) fchmodSync(descriptor, wanted);
  return descriptor;
}

/** @param {number} descriptor @param {unknown} mode */
const fchmodSync = (descriptor, mode) => attempt(() => native.chmod(descriptor, modeOf(mode)), 'fchmod');

/** @param {number} descriptor */
function closeSync(descriptor) {
  if (!isStandard(descriptor)) attempt(() => native.close(descriptor), 'close');
}

/** @template T @param {any} file A name, a descriptor or a handle. @param {string} flags @param {(descriptor: number) => T} use @param {unknown} [mode] */
function withOpen(file, flags, use, mode) {
  if (typeof (file?.fd ?? file) === 'number') return use(file.fd ?? file);
  const descriptor = openSync(file, flags, mode);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** @param {number} descriptor @param {number} [length] @param {number | null} [position] */
function read(descriptor, length, position) {
  if (descriptor > 2 && fstatSync(descriptor).isDirectory()) throw systemError('EISDIR', 'read');
  return new Uint8Array(attempt(() => native.read(descriptor, length, position), 'read'));
}

/** @param {number} descriptor @param {Uint8Array} target @param {any[]} rest */
function readSync(descriptor, target, ...rest) {
  const given = typeof rest[0] === 'object' && rest[0] ? rest[0] : { offset: rest[0], length: rest[1], position: rest[2] };
  const bytes = read(descriptor, given.length ?? target.byteLength - (given.offset ?? 0), given.position);
  buffer().toBytes(target).set(bytes, given.offset ?? 0);
  return bytes.length;
}

/** @param {number} descriptor @param {any} data @param {any[]} given */
function writeSync(descriptor, data, ...given) {
  const rest = typeof given[0] === 'object' && given[0] ? [given[0].offset, given[0].length, given[0].position] : given;
  /** @type {Bytes} */
  let bytes = data;
  if (typeof data !== 'string') bytes = buffer().toBytes(data).subarray(rest[0] ?? 0).subarray(0, rest[1] ?? undefined);
  else if (rest[1] && rest[1] !== 'utf8') bytes = buffer().toBytes(data, rest[1]);
  return attempt(() => native.write(descriptor, bytes, rest[typeof data === 'string' ? 0 : 2]), 'write');
}

/** @param {unknown} file @param {unknown} [options] @returns {any} */
function readFileSync(file, options) {
  const { encoding, flag = 'r' } = optionsOf(options);
  const bytes = withOpen(file, flag, read);
  return encoding === 'utf8' || encoding === 'utf-8' ? native.decode(bytes, 'utf8') : buffer().fromBytes(bytes, encoding);
}

/** @param {unknown} file @param {unknown} data @param {unknown} [options] */
function writeFileSync(file, data, options) {
  const { encoding, flag = 'w', mode } = optionsOf(options);
  if (typeof data !== 'string' && !ArrayBuffer.isView(data)) {
    throw wrongType('data', 'of type string or an instance of Buffer, TypedArray, or DataView', data);
  }
  const isText = typeof data === 'string' && (!encoding || encoding === 'utf8' || encoding === 'utf-8');
  const bytes = isText ? data : buffer().toBytes(data, encoding);
  withOpen(file, flag, (descriptor) => writeSync(descriptor, bytes), mode);
}

/** @param {number} descriptor */
function fstatSync(descriptor) {
  return new Stats(attempt(() => native.stat(isStandard(descriptor) ? `/dev/fd/${descriptor}` : descriptor, true), 'fstat'));
}

/** @param {string} syscall @param {unknown} file @param {Options} [options] @returns {any} */
function stat(syscall, file, options) {
  if (options?.bigint) throw unavailable('The option bigint');
  try {
    return at(syscall, file, (name) => new Stats(native.stat(name, syscall !== 'lstat')));
  } catch (/** @type {any} */ error) {
    if (options?.throwIfNoEntry === false && ['ENOENT', 'ENOTDIR'].includes(error.code)) return undefined;
    throw error;
  }
}

/** @param {unknown} file */
function existsSync(file) {
  try {
    return Boolean(stat('stat', file));
  } catch {
    return false;
  }
}

/** @param {unknown} folder @param {unknown} [options] @returns {any[]} */
function readdirSync(folder, options) {
  const { withFileTypes, recursive, encoding = 'utf8' } = optionsOf(options);
  /** @param {string} name */
  const encoded = (name) => (encoding === 'utf8' ? name : buffer().fromBytes(buffer().toBytes(name), encoding ?? 'utf8'));
  const [root, pending, found] = [nameOf(folder), [''], /** @type {unknown[]} */ ([])];
  for (const inner of pending) {
    const parent = inner ? path.join(root, inner) : root;
    for (const [name, kind] of at('scandir', parent, native.list)) {
      const relative = inner ? `${inner}/${name}` : name;
      found.push(withFileTypes ? new Dirent(encoded(name), kind, parent) : encoded(relative));
      if (recursive && kind === 'folder') pending.push(relative);
    }
  }
  return found;
}

/** @param {unknown} folder @param {Options} [options] @returns {string | undefined} The first folder made. */
function mkdirSync(folder, options) {
  const make = () => at('mkdir', folder, (name) => creating(typeof options === 'object' ? options?.mode : options, () => native.mkdir(name)));
  if (!options?.recursive) return void make();
  const name = path.resolve(nameOf(folder));
  if (existsSync(name) && stat('stat', name).isDirectory()) return undefined;
  const first = name === '/' || existsSync(path.dirname(name)) ? name : mkdirSync(path.dirname(name), options);
  make();
  return first;
}

/** @param {string} prefix */
function mkdtempSync(prefix) {
  const name = nameOf(prefix) + native.decode(new Uint8Array(native.random(3)), 'hex');
  creating(0o700, () => at('mkdtemp', name, native.mkdir));
  return name;
}

/** @param {unknown} file @param {Options} [options] */
function rmSync(file, { force, recursive } = {}) {
  const name = nameOf(file);
  const stats = stat('lstat', name, { throwIfNoEntry: !force });
  if (!stats) return;
  if (!stats.isDirectory()) return at('unlink', name, native.unlink);
  if (!recursive) throw coded('ERR_FS_EISDIR', `Path is a directory: rm returned EISDIR (is a directory) ${name}`);
  for (const entry of readdirSync(name)) rmSync(path.join(name, entry), { recursive });
  return at('rmdir', name, native.rmdir);
}

/** @param {unknown} from @param {unknown} to */
function renameSync(from, to) {
  const names = [nameOf(from), nameOf(to)];
  attempt(() => native.rename(path.resolve(names[0]), path.resolve(names[1])), 'rename', ...names);
}

/** @param {unknown} from @param {unknown} to @param {number} [mode] */
function copyFileSync(from, to, mode = 0) {
  if (mode & 4) throw unavailable('COPYFILE_FICLONE_FORCE');
  const content = withOpen(from, 'r', read);
  const bits = stat('copyfile', from).mode & 0o777;
  withOpen(to, mode & 1 ? 'wx' : 'w', (descriptor) => {
    writeSync(descriptor, content);
    // As in Node, a file that was there gets the original's mode too, though here only where that narrows it.
    const present = fstatSync(descriptor).mode & 0o777;
    if (fstatSync(descriptor).isFile() && present & ~bits) fchmodSync(descriptor, present & bits);
  }, bits);
}

/** @param {unknown} from @param {unknown} to @param {Options} [options] */
function cpSync(from, to, options = {}) {
  const [source, target] = [nameOf(from), nameOf(to)];
  const isWanted = options.filter ? options.filter(source, target) : true;
  if (isWanted instanceof Promise) throw unavailable('An asynchronous filter');
  if (!isWanted) return;
  if (`${path.resolve(target)}/`.startsWith(`${path.resolve(source)}/`)) throw coded('ERR_FS_CP_EINVAL', `cannot copy ${source} to or into itself`);
  const stats = stat(options.dereference ? 'stat' : 'lstat', source);
  if (stats.isSymbolicLink()) throw unavailable('Copying a link as a link');
  if (stats.isDirectory()) {
    if (!options.recursive) throw coded('ERR_FS_EISDIR', `Recursive option is required to copy a directory: ${source}`);
    const entries = readdirSync(source);
    mkdirSync(target, { recursive: true, mode: stats.mode });
    for (const entry of entries) cpSync(path.join(source, entry), path.join(target, entry), options);
  } else if (options.force !== false || !existsSync(target)) {
    mkdirSync(path.dirname(target), { recursive: true });
    copyFileSync(source, target, options.mode);
    if (options.preserveTimestamps) utimesSync(target, stats.atime, stats.mtime);
  } else if (options.errorOnExist) throw coded('ERR_FS_CP_EEXIST', `${target} already exists`);
}

/** @param {unknown} file @returns {string} */
function realpathSync(file) {
  stat('realpath', file);
  const name = path.resolve(nameOf(file));
  if (name === '/') return name;
  const inFolder = path.join(realpathSync(path.dirname(name)), path.basename(name));
  if (!stat('lstat', inFolder).isSymbolicLink()) return inFolder;
  return realpathSync(path.resolve(path.dirname(inFolder), at('readlink', inFolder, native.readlink)));
}
realpathSync.native = realpathSync;

/** The script counts as the owner. Whether the grant allows a write shows only when one is tried. @param {unknown} file */
function accessSync(file, mode = 0) {
  const { mode: bits } = stat('access', file);
  const isOwnScript = mode === 1 && path.resolve(nameOf(file)).startsWith('/skills/');
  if (mode & ~(bits >> 6) & 7 && !isOwnScript) throw systemError('EACCES', 'access', nameOf(file));
}

/** @param {unknown} file @param {number} user @param {number} group */
function chownSync(file, user, group) {
  const { uid, gid } = stat('chown', file);
  if ((user !== -1 && user !== uid) || (group !== -1 && group !== gid)) throw unavailable("Changing a file's owner");
}

/** @param {unknown} file @param {Date | number} accessed @param {Date | number} modified */
const utimesSync = (file, accessed, modified) => at('utime', file, (name) => native.setTimes(name, millis(accessed), millis(modified)));

/** @param {number} descriptor */
const ftruncateSync = (descriptor, length = 0) => attempt(() => native.truncate(descriptor, length), 'ftruncate');
/** @param {Date | number} time */
const millis = (time) => (time instanceof Date ? time.getTime() : time * 1e3);

/** @type {Record<string, Callback>} */
const functions = {
  openSync, closeSync, readSync, writeSync, readFileSync, writeFileSync, fstatSync, existsSync, readdirSync, mkdirSync,
  mkdtempSync, rmSync, renameSync, copyFileSync, cpSync, realpathSync, ftruncateSync, fchmodSync, accessSync, chownSync,
  utimesSync,
  appendFileSync: (file, data, options) => writeFileSync(file, data, { flag: 'a', ...optionsOf(options) }),
  statSync: (file, options) => stat('stat', file, options),
  lstatSync: (file, options) => stat('lstat', file, options),
  unlinkSync: (file) => at('unlink', file, native.unlink),
  rmdirSync: (folder, options) => (options?.recursive ? rmSync(folder, options) : at('rmdir', folder, native.rmdir)),
  readlinkSync: (file) => at('readlink', file, native.readlink),
  truncateSync: (file, length) => withOpen(file, 'r+', (descriptor) => ftruncateSync(descriptor, length)),
  chmodSync: (file, mode) => at('chmod', file, (name) => native.chmod(name, modeOf(mode))),
  // The host decides when data reaches the disk.
  fsyncSync: (descriptor) => void fstatSync(descriptor),
  ...refusing('fs', ['linkSync', 'symlinkSync', 'opendirSync', 'statfsSync']),
};

module.exports = functions;
