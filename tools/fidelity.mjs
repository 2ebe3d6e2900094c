// `npm run fidelity`: see fidelity/main.ts.
import { bootstrap, run } from './bootstrap.mjs';

bootstrap();
const { bundleForNode } = await import('./bundle.mjs');
await bundleForNode({ 'fidelity/main': 'fidelity/main.ts' });
process.exit(run(process.execPath, ['dist/fidelity/main.js', ...process.argv.slice(2)]));
