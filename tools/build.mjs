import { readdirSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './bootstrap.mjs';
import { bundleViewer } from './bundle-viewer.mjs';
import { bundleForNode } from './bundle.mjs';

// V8 checks only the length of the source that its cache was made from, so an old one must not outlive its bundle.
const dist = join(root, 'dist');
mkdirSync(dist, { recursive: true });
for (const file of readdirSync(dist)) if (file.endsWith('.cache')) rmSync(join(dist, file));

await bundleForNode({
  cli: 'apps/cli/src/main.ts',
  index: 'apps/library/src/index.ts',
  testcontainers: 'apps/library/src/testcontainers.ts',
  'runtime-adapter': 'apps/runtime-adapter/src/main.ts',
  pleg: 'apps/pleg/src/main.ts',
  'pod-cache': 'apps/pod-cache/src/main.ts',
  'pod-workers': 'apps/pod-workers/src/main.ts',
  lab: 'apps/lab/src/main.ts',
  'search-thread': 'libs/explorer/src/thread.main.ts',
  prober: 'libs/cri/src/prober.main.ts',
  containerd: 'libs/host/src/containerd/container.main.ts',
});
await bundleViewer();
run(process.execPath, ['tools/warm.cjs', 'run', 'duplicate-container'], { stdio: 'ignore' });
