import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import counter, { add } from './siblings/counter.cjs';
import { both } from './siblings/packages.mjs';

const require = createRequire(import.meta.url);
add(2);
console.log(counter.count, require('./siblings/counter.cjs').count, require('./siblings/settings.json'), both);
console.log((await import('./siblings/shout.mjs')).shout('late'), fileURLToPath(import.meta.url) === import.meta.filename);
await import(String('left-out')).catch((error) => console.log(error.code));
