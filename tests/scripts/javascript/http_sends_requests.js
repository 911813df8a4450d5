const http = require('http');

const options = { method: 'PUT', auth: 'user:pass', headers: { Connection: 'close', 'Content-Length': 4 } };
const request = http.request(`${process.env.ECHO_URL}/echo`, options, (response) => {
  let text = '';
  response.setEncoding('utf8').on('data', (chunk) => (text += chunk));
  response.on('end', () => {
    const { method, headers, body } = JSON.parse(text);
    console.log(response.statusCode, response.headers['content-type'], method, headers.authorization, body);
    http.get(`${process.env.ECHO_URL}/status/500`, (second) => second.on('end', () => console.log()).pipe(process.stdout));
  });
});
request.write('bo');
request.end('dy');
