// The server gives `xterm-fit.js` from this package.

export { FitAddon } from '@xterm/addon-fit';
