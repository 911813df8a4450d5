const { createRequire } = require('module');
const fs = require('fs');

// The host guards a workspace's node_modules, so the script moves to a folder in which it can plant one.
process.chdir(require('os').tmpdir());
fs.mkdirSync('node_modules/planted', { recursive: true });
fs.writeFileSync('node_modules/planted/index.js', 'module.exports = "planted"');
console.log(createRequire(`${process.cwd()}/`)('planted'));
try {
  require(String('planted'));
} catch (/** @type {any} */ error) {
  console.log(error.code);
}
