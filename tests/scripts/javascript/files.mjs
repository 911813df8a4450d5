import fs from 'node:fs';
import { cp, open, readFile, readdir, rm } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';

fs.mkdirSync('a/b', { recursive: true });
fs.writeFileSync('a/b/note.txt', 'héllo');
fs.appendFileSync('a/b/note.txt', Buffer.from('!'));
await cp('a', 'c', { recursive: true });
fs.renameSync('c/b/note.txt', 'c/moved.txt');
console.log((await readdir('c', { recursive: true })).sort(), fs.statSync('c/moved.txt').size);
const handle = await open('c/moved.txt', 'r+');
await handle.write('J', 0);
await handle.close();
process.chdir('c');
console.log(await readFile('moved.txt', 'utf8'), path.relative('..', process.cwd()), path.parse('/x/y.tar.gz'));
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'case-'));
await rm(scratch, { recursive: true });
console.log(fs.existsSync(scratch));
for (const attempt of [() => readFile('absent'), () => readFile('b'), () => fs.promises.mkdir('b')]) {
  await attempt().catch((error) => console.log(error.code, error.message));
}
