// Loads the other embedded files, each when first required, and runs the command line.

/** @type {Map<string, {exports: any}>} */
const loaded = new Map();

/** @param {string} name Relative to `js/`. */
function load(name) {
  let file = loaded.get(name);
  if (!file) {
    const body = native.compileEmbedded(name);
    if (!body) throw new Error(`${name} is not embedded`);
    file = { exports: {} };
    loaded.set(name, file);
    // The folders are one deep, so a path starts with either `./` or `../`.
    const folder = name.slice(0, name.indexOf('/'));
    /** @param {string} path */
    const requireFile = (path) => load(path.startsWith('../') ? path.slice(3) : folder + path.slice(1));
    body(native, requireFile, file, file.exports);
  }
  return file.exports;
}

load('internal/globals.js');
load('internal/loop.js').run(load('internal/command.js').start);
