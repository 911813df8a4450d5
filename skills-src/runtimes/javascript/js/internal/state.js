// What `process` shows, kept apart so that a script that never names `process` does not load it.

module.exports = {
  /** The Node whose behaviour this follows. */
  version: '20.20.0',
  started: native.now(),
  folder: native.invocation.folder,
  /** @type {string[]} */
  argv: [],
  /** @type {string[]} */
  execArgv: [],
  /** @type {Record<string, string>} */
  environment: Object.fromEntries(native.invocation.environment),
  /** @type {number | string | undefined} */
  exitCode: undefined,
  /** @type {(event: string, ...values: unknown[]) => boolean} */
  emit: () => false,
  /** The standard streams by descriptor, once the script has used one. @type {any[]} */
  streams: [],
  /** For each TypeScript file, the line that each line of its JavaScript came from. @type {Map<string, number[]>} */
  sourceLines: new Map(),
};
