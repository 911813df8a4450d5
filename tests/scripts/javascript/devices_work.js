const fs = require('fs');

fs.writeFileSync('/dev/null', 'lost');
fs.writeFileSync(1, fs.readFileSync(0, 'utf8').toUpperCase());
process.stdout.write(Buffer.from('6f6b0a', 'hex'));
