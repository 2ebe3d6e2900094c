import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { InputError, messageOf } from '@podrace/protocol';
import type { AddressInfo } from 'node:net';
import { Lab } from '../lab';
import { BODY_LIMIT_BYTES, Refusals } from './errors';
import { guard } from './guard';
import { HandController } from './hand.controller';
import { LabController, SHUT_DOWN } from './lab.controller';
import { ScenariosController } from './scenarios.controller';
import { WatchController } from './watch.controller';

export const CONTROLLERS = [LabController, WatchController, HandController, ScenariosController];

@Module({ controllers: CONTROLLERS })
class LabModule {}

/** Serves the lab's API, and returns its address. `shutDown` resolves once the lab has let go of everything. */
export async function serve(lab: Lab, shutDown: () => Promise<void>): Promise<string> {
  const { token, hosts, host, port } = lab.settings;
  const providers = [
    { provide: Lab, useValue: lab },
    { provide: SHUT_DOWN, useValue: shutDown },
  ];
  const options = { logger: false as const, bodyParser: false, abortOnError: false };
  const app = await NestFactory.create<NestExpressApplication>({ module: LabModule, providers }, options);
  app.disable('x-powered-by').disable('etag').use(guard(token, hosts));
  // As text whatever its type: JSON is YAML, and the scenario reader gives positions in both.
  app.useBodyParser('text', { type: () => true, limit: BODY_LIMIT_BYTES, inflate: false });
  app.useGlobalFilters(new Refusals());
  await app.listen(port, host).catch((error: unknown) => {
    throw new InputError(`The lab cannot listen on ${host}:${port}: ${messageOf(error)}.`);
  });
  return `http://127.0.0.1:${(app.getHttpServer().address() as AddressInfo).port}`;
}
