import { Catch, HttpException } from '@nestjs/common';
import type { ArgumentsHost, ExceptionFilter } from '@nestjs/common';
import { InputError, messageOf, NoVerdictError } from '@podrace/protocol';
import { mebibytes } from '@podrace/scenario';
import type { Response } from 'express';
import { log } from '../log';
import { Refusal } from '../refusal';

export const BODY_LIMIT_BYTES = 2 ** 20;

function answerTo(error: unknown): [status: number, message: string] {
  if (error instanceof Refusal) return [error.status, error.message];
  if (error instanceof InputError) return [400, error.message];
  if (error instanceof NoVerdictError) return [503, error.message];
  if (error instanceof HttpException) return [error.getStatus(), `${error.message}. See /openapi.json.`];
  // The body parser's own errors.
  const status = (error as { status?: unknown } | undefined)?.status;
  if (status === 413) return [413, `The body is over the lab's limit of ${mebibytes(BODY_LIMIT_BYTES)}.`];
  if (typeof status === 'number' && status < 500) return [status, messageOf(error)];
  log(`a request failed: ${error instanceof Error ? error.stack : messageOf(error)}`);
  return [500, `The lab failed: ${messageOf(error)}`];
}

/** Every refusal has one shape, and no stack trace. */
@Catch()
export class Refusals implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    const response = host.switchToHttp().getResponse<Response>();
    const [status, message] = answerTo(error);
    if (response.headersSent) response.destroy();
    else response.status(status).type('json').json({ error: message });
  }
}
