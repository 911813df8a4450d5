import { once } from 'node:events';
import fs from 'node:fs';
import { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import zlib from 'node:zlib';

const upper = new Transform({ transform: (chunk, _, done) => done(null, String(chunk).toUpperCase()) });
await pipeline(process.stdin, upper, zlib.createGzip(), fs.createWriteStream('out.gz'));
console.log(zlib.gunzipSync(fs.readFileSync('out.gz')).toString());
for await (const chunk of fs.createReadStream('out.gz', { end: 1 })) console.log(chunk);
const [error] = await once(fs.createReadStream('absent'), 'error');
console.log(error.code);
