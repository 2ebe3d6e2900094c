import { Controller } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type { Delivery } from '@podrace/bus/service';
import type { RequestOf } from '@podrace/protocol';

@Controller()
export class PodCacheController {
  @MessagePattern('cache.set')
  set(@Payload() body: RequestOf<'cache.set'>, @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }

  @MessagePattern('cache.delete')
  delete(@Payload() body: RequestOf<'cache.delete'>, @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }

  @MessagePattern('cache.tick')
  updateTime(@Payload() body: RequestOf<'cache.tick'>, @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }

  @MessagePattern('cache.get')
  get(@Payload() body: RequestOf<'cache.get'>, @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }

  @MessagePattern('cache.wait')
  getNewerThan(@Payload() body: RequestOf<'cache.wait'>, @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }
}
