// Permission bits, which the host gives apart from WASI.

/** @param {unknown} mode A number, or its octal digits. */
const modeOf = (mode) => (typeof mode === 'string' ? parseInt(mode, 8) : Number(mode));

/** @param {unknown} [mask] @returns {number} The earlier mask. */
function umask(mask) {
  const earlier = native.umask(modeOf(mask ?? 0o077));
  if (mask === undefined) native.umask(earlier);
  return earlier;
}

/**
 * Calls `create`, whose new files and folders then have no bit for others that `mode` lacks.
 * @template T @param {unknown} mode @param {() => T} create
 */
function creating(mode, create) {
  if (mode === undefined || mode === null) return create();
  const earlier = umask(umask() | (~modeOf(mode) & 0o077));
  try {
    return create();
  } finally {
    umask(earlier);
  }
}

module.exports = { creating, modeOf, umask };
