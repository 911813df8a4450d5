const { spawn, spawnSync } = require('child_process');

console.log(spawnSync('ffmpeg', ['-version']).error?.message);
spawn('ffmpeg').on('error', (/** @type {NodeJS.ErrnoException} */ error) => console.log(error.code));
