// `os`. It describes the sandbox, and nothing of the machine.

const { refusing } = require('../internal/errors.js');
const { environment } = require('../internal/state.js');

const homedir = () => environment.HOME ?? '/skillcell/home';
const times = { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 };

module.exports = {
  EOL: '\n',
  devNull: '/dev/null',
  constants: { signals: { SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGKILL: 9, SIGPIPE: 13, SIGTERM: 15 } },
  homedir,
  tmpdir: () => environment.TMPDIR?.replace(/(.)\/$/, '$1') ?? '/skillcell/tmp',
  platform: () => 'linux',
  type: () => 'Linux',
  release: () => '0.0.0',
  version: () => 'Skillcell',
  arch: () => 'wasm32',
  machine: () => 'wasm32',
  endianness: () => 'LE',
  hostname: () => 'skillcell',
  availableParallelism: () => 1,
  cpus: () => [{ model: 'wasm32', speed: 0, times }],
  networkInterfaces: () => ({}),
  userInfo: () => ({ uid: 1000, gid: 1000, username: 'skillcell', homedir: homedir(), shell: '/bin/bash' }),
  ...refusing('os', ['freemem', 'totalmem', 'loadavg', 'uptime', 'getPriority', 'setPriority']),
};
