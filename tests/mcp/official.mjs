// Uses the server through the official SDK, which checks each result against its tool's schema.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const [name, settings] = [process.argv[2], JSON.parse(process.argv[3])];
const requestInit = { headers: { Authorization: `Bearer ${settings.token}` } };
const transport = settings.url
  ? new StreamableHTTPClientTransport(new URL(settings.url), { requestInit })
  : new StdioClientTransport(settings);

let questions = 0;
const client = new Client({ name: 'test', version: '1' }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, () => {
  questions += 1;
  return { action: 'accept', content: { allow: 'once' } };
});
await client.connect(transport);

const call = (tool, args) => client.callTool({ name: tool, arguments: args }, undefined, { timeout: 600_000 });
const { tools } = await client.listTools();
await call('files__write', { path: `${name}.txt`, content: name });
await call('files__list', {});
await call('files__search', { pattern: name });
const read = await call('files__read', { path: `${name}.txt` });
const missing = await call('files__read', { path: 'missing' });
console.log(
  JSON.stringify({
    hasShell: tools.some((tool) => tool.name === 'shell'),
    questions,
    read: read.structuredContent.content,
    missingIsError: missing.isError,
  }),
);
await client.close();
