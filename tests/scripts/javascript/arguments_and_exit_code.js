#!/usr/bin/env node
const path = require('path');

console.log(process.argv.slice(2), path.basename(__filename), require.main === module);
process.env.ADDED = 'yes';
process.on('exit', (code) => console.log('exiting with', code, process.env.ADDED));
process.exitCode = 3;
