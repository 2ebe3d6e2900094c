import { Controller } from '@nestjs/common';
import { Ctx, EventPattern, Payload } from '@nestjs/microservices';
import type { Delivery } from '@podrace/bus/service';
import type { Lanes } from '@podrace/protocol';

@Controller()
export class PodWorkersController {
  @EventPattern('pod.update')
  podUpdate(@Payload() body: Lanes['pod.update'], @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }

  @EventPattern('pleg.event')
  lifecycleEvent(@Payload() body: Lanes['pleg.event'], @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }
}
