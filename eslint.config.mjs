import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

const RUNTIME = 'skills-src/runtimes/javascript/js/**/*.js';
const CASES = 'tests/{confining,connectors,mcp,scripts/javascript}/**/*.{js,cjs,mjs,ts}';
const ON_NODE = '{host/author,host/broker,skills-src/runtimes/javascript/locales}/**/*.mjs';
const BENCH = 'bench/**/*.{js,cjs}';
const PAGE = 'host/server/page/*.js';
const IN_BROWSER = 'tests/serving/{browser,stories/*}.mjs';

export default [
  { ignores: ['**/target/', 'samples/', 'scanner/'] },
  {
    files: [RUNTIME, CASES, ON_NODE, BENCH, PAGE, IN_BROWSER],
    rules: { ...js.configs.recommended.rules, 'no-var': 'error', 'prefer-const': 'error' },
  },
  {
    // None of Node's globals: a script may replace them, so the runtime requires what it needs.
    files: [RUNTIME],
    languageOptions: { sourceType: 'commonjs', globals: { native: 'readonly' } },
  },
  { files: [CASES, ON_NODE, BENCH, IN_BROWSER], languageOptions: { globals: globals.node } },
  { files: [PAGE, IN_BROWSER], languageOptions: { globals: globals.browser } },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ['tests/scripts/javascript/**/*.ts'] })),
];
