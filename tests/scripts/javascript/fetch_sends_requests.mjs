const base = process.env.ECHO_URL;

/** @param {string} path @param {RequestInit} [options] @returns {Promise<any>} */
const echo = async (path, options) => (await fetch(base + path, options)).json();
const posted = await echo('/echo?a=1', { method: 'POST', headers: { 'X-Token': 't' }, body: 'é', signal: AbortSignal.timeout(60_000) });
console.log(posted.method, posted.target, posted.headers['x-token'], posted.headers['content-type'], posted.body);
console.log((await echo('/redirect')).target, (await fetch(`${base}/redirect`, { redirect: 'manual' })).status);
const missing = await fetch(`${base}/status/404`);
console.log(missing.ok, missing.statusText, await missing.text());
const form = new FormData();
form.append('file', new Blob(['text'], { type: 'text/plain' }), 'a.txt');
console.log((await echo('/echo', { method: 'POST', body: form })).body.split('\r\n').slice(1, 5));
await fetch(`${base}/echo`, { signal: AbortSignal.abort() }).catch((error) => console.log(error.name));
