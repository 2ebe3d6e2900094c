import { bundleViewer } from './bundle-viewer.mjs';
import { bundleForNode } from './bundle.mjs';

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
