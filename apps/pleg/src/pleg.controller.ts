import { Controller } from '@nestjs/common';
import { Ctx, EventPattern, MessagePattern, Payload } from '@nestjs/microservices';
import type { Delivery } from '@podrace/bus/service';
import type { Lanes, RequestOf } from '@podrace/protocol';

@Controller()
export class PlegController {
  @EventPattern('cri.event')
  containerEvent(@Payload() body: Lanes['cri.event'], @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }

  @MessagePattern('pleg.state')
  state(@Payload() body: RequestOf<'pleg.state'>, @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }

  @MessagePattern('pleg.relist')
  relist(@Payload() body: RequestOf<'pleg.relist'>, @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }
}
