const crypto = require('crypto');

const bytes = Buffer.concat([Buffer.from('é€'), Buffer.alloc(4, 1)]);
bytes.writeUInt16BE(513, 5);
console.log(bytes.toString('base64url'), bytes.readUInt32LE(5), bytes.indexOf('€'), bytes.subarray(2, 5).toString());
console.log(btoa('a'), atob('YQ=='), new TextEncoder().encode('é'), new TextDecoder().decode(Uint8Array.of(104)));
console.log(crypto.createHash('sha256').update('a').update('b').digest('hex'));
console.log(crypto.createHmac('sha1', 'key').update('text').digest('base64'));
console.log(crypto.randomUUID().length, crypto.randomBytes(8).equals(crypto.randomBytes(8)));
