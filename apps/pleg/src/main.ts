import { Module } from '@nestjs/common';
import { runService } from '@podrace/bus/service';
import { Pleg } from '@podrace/kubelet';
import { PlegController } from './pleg.controller';

@Module({ controllers: [PlegController] })
class PlegModule {}

runService(PlegModule, {
  name: 'pleg',
  open: ({ config }) => ({ incarnate: (ports) => new Pleg(ports, config) }),
});
