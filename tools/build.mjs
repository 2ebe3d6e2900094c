import { bundleViewer } from './bundle-viewer.mjs';
import { bundleForNode } from './bundle.mjs';

await bundleForNode({
  cli: 'apps/cli/src/main.ts',
  prober: 'libs/cri/src/prober.main.ts',
});
await bundleViewer();
