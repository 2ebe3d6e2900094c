import { Module } from '@nestjs/common';
import { runService } from '@podrace/bus/service';
import { PodWorkersService } from '@podrace/kubelet';
import { PodWorkersController } from './pod-workers.controller';

@Module({ controllers: [PodWorkersController] })
class PodWorkersModule {}

runService(PodWorkersModule, {
  name: 'pod-workers',
  open: ({ config }) => ({ incarnate: (ports) => new PodWorkersService(ports, config) }),
});
