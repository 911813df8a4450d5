const { execFileSync, spawnSync } = require('child_process');
const fs = require('fs');

/** @param {string} program @param {string[]} words */
const show = (program, words, input = '') => process.stdout.write(execFileSync(program, words, { input }));
show('node', ['-p', 'path.join("a", process.argv[1])', 'b']);
show('node', ['--no-warnings', '--input-type=module', '-e', 'console.log(await 1)']);
show('node', ['-', 'word'], 'console.log(process.argv.slice(2))');
console.log(/^v20\./.test(execFileSync('node', ['--version'], { encoding: 'utf8' })));
fs.writeFileSync('main.ts', 'const text: string = await Bun.stdin.text(); console.log(text, import.meta.main);');
show('bun', ['run', 'main.ts'], 'piped');
fs.writeFileSync('broken.js', '\nlet = = 1;');
const { status, stderr } = spawnSync('node', ['broken.js'], { encoding: 'utf8' });
console.log(status, stderr.includes('SyntaxError'), stderr.includes('broken.js:2'));
