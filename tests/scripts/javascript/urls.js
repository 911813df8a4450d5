const querystring = require('querystring');
const { parse, pathToFileURL } = require('url');

const url = new URL('../b c?x=1#top', 'https://example.com:8443/a/z/');
url.searchParams.append('q', 'é &');
url.port = '443';
console.log(url.href, url.origin, url.searchParams, URL.canParse('nothing'), pathToFileURL('/a b#').href);
console.log(parse('/p?a=1&a=2', true).query, querystring.stringify({ a: [1, 2], b: 'x y' }));
