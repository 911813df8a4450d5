const { spawnSync } = require('child_process');

if (process.argv[2] === 'child') throw new RangeError('too far');
const { status, stderr } = spawnSync('node', [__filename, 'child'], { encoding: 'utf8' });
console.log(status, stderr.includes('RangeError: too far'), stderr.includes(`${__filename}:3`));
