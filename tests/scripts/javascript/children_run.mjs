import { execFile, execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';

console.log(execSync('echo "$WORD" | tr a-z A-Z', { env: { ...process.env, WORD: 'shell' }, encoding: 'utf8' }));
const child = spawn('node', ['-e', 'process.stdin.pipe(process.stdout)']);
child.stdout.on('data', (chunk) => console.log(String(chunk)));
child.stdin.end('through');
console.log(await once(child, 'close'));
await promisify(execFile)('node', ['-e', 'console.error("bad"); process.exit(2)']).catch((error) => {
  console.log(error.code, error.stderr);
});
