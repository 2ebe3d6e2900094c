import { Module } from '@nestjs/common';
import { runService } from '@podrace/bus/service';
import { connectRuntime } from '@podrace/cri';
import { RuntimeAdapter } from '@podrace/kubelet';
import { RuntimeAdapterController } from './runtime-adapter.controller';

@Module({ controllers: [RuntimeAdapterController] })
class RuntimeAdapterModule {}

runService(RuntimeAdapterModule, {
  name: 'runtime-adapter',
  open: (plan, clock) => {
    // The connection lasts across incarnations, since a call that outlives its caller still needs it.
    const { runtime, node } = connectRuntime(plan.runtime, clock);
    return {
      incarnate: (ports) => new RuntimeAdapter(ports, plan.config, runtime, node),
      breakStream: () => runtime.breakStreams(),
      close: () => runtime.close(),
    };
  },
});
