// Usage: validate.mjs FOLDER CONNECTOR REQUESTS.json
// Prints a JSON array with, for each request, the list of what the vendor's schema has against it.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const [folder, connector, requestsFile] = process.argv.slice(2);
const source = JSON.parse(readFileSync(new URL('sources.json', import.meta.url), 'utf8'))[connector];
const file = join(folder, source.npm ?? source.pypi, source.file);
if (!existsSync(file)) {
  throw new Error(`${file} is missing: run \`make test\``);
}

const { checker } = await import(`./${source.format}.mjs`);
const check = checker(readFileSync(file, 'utf8'), source);
console.log(JSON.stringify(JSON.parse(readFileSync(requestsFile, 'utf8')).map((request) => check(request))));
