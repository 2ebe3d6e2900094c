import { Module } from '@nestjs/common';
import { runService } from '@podrace/bus/service';
import { PodCache } from '@podrace/kubelet';
import { PodCacheController } from './pod-cache.controller';

@Module({ controllers: [PodCacheController] })
class PodCacheModule {}

runService(PodCacheModule, {
  name: 'pod-cache',
  open: ({ config }) => ({ incarnate: (ports) => new PodCache(ports, config) }),
});
