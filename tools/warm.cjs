// Runs the command given, and saves the code that V8 compiled on the way: see bin/load.js.
const { renameSync, writeFileSync } = require('node:fs');
const { CODE_CACHE, load } = require('../bin/load.js');

const { script, run } = load();
process.on('exit', () => {
  writeFileSync(`${CODE_CACHE}.new`, script.createCachedData());
  renameSync(`${CODE_CACHE}.new`, CODE_CACHE);
});
run();
