// Modules that need sockets, threads or V8. A script often imports one for a path that it does not take.

const { refusing } = require('./errors.js');

const DNS = ['Resolver', 'lookup', 'resolve', 'resolve4', 'resolve6', 'resolveCname', 'resolveMx', 'resolveTxt', 'reverse'];

/** @type {Record<string, string[]>} */
const FUNCTIONS = {
  async_hooks: ['AsyncLocalStorage', 'AsyncResource', 'createHook'],
  cluster: ['fork'],
  dgram: ['Socket', 'createSocket'],
  dns: [...DNS, 'setDefaultResultOrder', 'setServers'],
  'dns/promises': DNS,
  http2: ['connect', 'createSecureServer', 'createServer'],
  inspector: ['Session', 'open'],
  net: ['BlockList', 'Server', 'Socket', 'connect', 'createConnection', 'createServer'],
  tls: ['Server', 'TLSSocket', 'connect', 'createSecureContext', 'createServer'],
  v8: ['deserialize', 'getHeapStatistics', 'serialize'],
  vm: ['Script', 'createContext', 'runInContext', 'runInNewContext', 'runInThisContext'],
  worker_threads: ['MessageChannel', 'Worker'],
};

/** @param {string} text */
const isIPv4 = (text) => /^((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(\.(?!$)|$)){4}$/.test(text);
/** @param {string} text */
const isIPv6 = (text) => /^[\da-f:.]+$/i.test(text) && native.parseUrl(`http://[${text}]`) !== undefined;

/** The parts that do work. @type {Record<string, object>} */
const WORKING = {
  cluster: { isPrimary: true, isMaster: true, isWorker: false },
  dns: { promises: refusing('dns', DNS) },
  net: { isIPv4, isIPv6, isIP: (/** @type {string} */ text) => (isIPv4(text) ? 4 : isIPv6(text) ? 6 : 0) },
  worker_threads: { isMainThread: true, parentPort: null, workerData: null, threadId: 0 },
};

/** @param {string} name */
function absentModule(name) {
  return { ...refusing(name, FUNCTIONS[name]), ...WORKING[name] };
}

module.exports = { absentModule };
