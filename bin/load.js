// Compiling the bundle would take longer than a simulated run, so the build leaves V8's compiled code beside it.
const { isAscii } = require('node:buffer');
const { readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { dirname, join } = require('node:path');
const { Script } = require('node:vm');

const BUNDLE = join(__dirname, '../dist/cli.js');
// V8 turns down what another version compiled. Naming the file for the version spares reading it.
const CODE_CACHE = `${BUNDLE}.${process.version}.cache`;

function readIfThere(path) {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}

function load() {
  const bytes = readIfThere(BUNDLE);
  if (bytes === undefined) {
    console.error('podrace is not built yet: run `npm run build` in its folder.');
    process.exit(3);
  }
  const source = bytes.toString(isAscii(bytes) ? 'latin1' : 'utf8');
  const wrapped = `(function (require, module, exports, __filename, __dirname) {${source}\n})`;
  const script = new Script(wrapped, { filename: BUNDLE, cachedData: readIfThere(CODE_CACHE) });
  const module = { exports: {} };
  const run = () => script.runInThisContext()(createRequire(BUNDLE), module, module.exports, BUNDLE, dirname(BUNDLE));
  return { script, run };
}

module.exports = { CODE_CACHE, load };
