// The server gives `xterm.js` from this package.

export { Terminal } from '@xterm/xterm';
