// Errors in Node's shapes.

const state = require('./state.js');

/** By WASI's number: the code, Linux's number, and the words. @type {Record<number, [string, number, string]>} */
const SYSTEM_ERRORS = {
  2: ['EACCES', 13, 'permission denied'],
  8: ['EBADF', 9, 'bad file descriptor'],
  19: ['EDQUOT', 122, 'disk quota exceeded'],
  20: ['EEXIST', 17, 'file already exists'],
  22: ['EFBIG', 27, 'file too large'],
  28: ['EINVAL', 22, 'invalid argument'],
  29: ['EIO', 5, 'i/o error'],
  31: ['EISDIR', 21, 'illegal operation on a directory'],
  32: ['ELOOP', 40, 'too many symbolic links encountered'],
  33: ['EMFILE', 24, 'too many open files'],
  37: ['ENAMETOOLONG', 36, 'name too long'],
  44: ['ENOENT', 2, 'no such file or directory'],
  51: ['ENOSPC', 28, 'no space left on device'],
  54: ['ENOTDIR', 20, 'not a directory'],
  55: ['ENOTEMPTY', 39, 'directory not empty'],
  58: ['ENOTSUP', 95, 'operation not supported'],
  63: ['EPERM', 1, 'operation not permitted'],
  64: ['EPIPE', 32, 'broken pipe'],
  69: ['EROFS', 30, 'read-only file system'],
  75: ['EXDEV', 18, 'cross-device link not permitted'],
};

/** @param {string} code @param {string} message @param {ErrorConstructor} [Kind] */
function coded(code, message, Kind = Error) {
  return Object.assign(new Kind(message), { code });
}

/** @param {number | string} cause WASI's number, or a code. @param {string} syscall @param {unknown[]} files */
function systemError(cause, syscall, ...files) {
  const known = SYSTEM_ERRORS[Number(cause)] ?? Object.values(SYSTEM_ERRORS).find(([code]) => code === cause);
  const [code, number, words] = known ?? SYSTEM_ERRORS[29];
  const [path, dest] = files.filter((file) => typeof file === 'string');
  const where = (path === undefined ? '' : ` '${path}'`) + (dest === undefined ? '' : ` -> '${dest}'`);
  const error = new Error(`${code}: ${words}, ${syscall}${where}`);
  return Object.assign(error, { errno: -number, code, syscall }, path !== undefined && { path }, dest && { dest });
}

/**
 * Runs a native file operation, and words its failure.
 * @template T @param {() => T} operation @param {string} syscall @param {unknown[]} files
 */
function attempt(operation, syscall, ...files) {
  try {
    return operation();
  } catch (cause) {
    throw typeof cause === 'number' ? systemError(cause, syscall, ...files) : cause;
  }
}

/** @param {string} name @param {string} expected @param {unknown} value */
function wrongType(name, expected, value) {
  const { inspect } = require('./inspect.js');
  let received = `type ${typeof value} (${inspect(value)})`;
  if (value === undefined || value === null) received = String(value);
  else if (typeof value === 'object') received = `an instance of ${value.constructor?.name}`;
  return coded('ERR_INVALID_ARG_TYPE', `The "${name}" argument must be ${expected}. Received ${received}`, TypeError);
}

/** @param {string} name */
function unavailable(name) {
  return coded('ERR_FEATURE_UNAVAILABLE_ON_PLATFORM', `${name} is not available in the sandbox`);
}

/**
 * Functions that can be imported and extended, and fail when called.
 * @param {string} owner @param {string[]} names @returns {Record<string, () => never>}
 */
function refusing(owner, names) {
  return Object.fromEntries(names.map((name) => [name, function () {
    throw unavailable(`${owner}.${name}`);
  }]));
}

/** V8's form of a stack, with only the script's frames. @param {Error} error @param {string} [frames] */
function describeStack(error, frames = '') {
  let stack = Error.prototype.toString.call(error);
  for (const [, name, path, line, column] of frames.matchAll(/^ {4}at (.*?) \((\/.*):(\d+):(\d+)\)$/gm)) {
    const original = state.sourceLines.get(path)?.[Number(line) - 1];
    const place = original === undefined ? `${path}:${line}:${column}` : `${path}:${original + 1}`;
    stack += name === '<main>' ? `\n    at ${place}` : `\n    at ${name} (${place})`;
  }
  return stack;
}

module.exports = { coded, systemError, attempt, wrongType, unavailable, refusing, describeStack };
