import { Controller } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';
import type { Delivery } from '@podrace/bus/service';
import type { CriMethod, CriRequest, RequestOf } from '@podrace/protocol';

@Controller()
export class RuntimeAdapterController {
  @MessagePattern('cri.call.*')
  call(@Payload() body: CriRequest<CriMethod>, @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }

  @MessagePattern('cri.stream.open')
  openStream(@Payload() body: RequestOf<'cri.stream.open'>, @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }

  @MessagePattern('node.logs')
  logs(@Payload() body: RequestOf<'node.logs'>, @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }

  @MessagePattern('node.probe')
  probe(@Payload() body: RequestOf<'node.probe'>, @Ctx() delivery: Delivery): unknown {
    return delivery.handOver(body);
  }
}
