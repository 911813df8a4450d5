// `perf_hooks`: only the clock.

const { started } = require('../internal/state.js');

const now = () => native.now() - started;

module.exports = { performance: { now, timeOrigin: Date.now() - now() } };
