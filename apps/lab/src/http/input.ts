import { InputError, parseDuration } from '@podrace/protocol';
import { quote } from '@podrace/scenario';

/* A query's values arrive as text, or as a list of texts when a key is repeated. */

export const BODY = 'request';

export function bodyText(body: unknown): string {
  if (typeof body !== 'string' || body.trim() === '')
    throw new InputError('The request needs a body, in YAML or JSON.');
  return body;
}

function refuse(name: string, wanted: string, value: unknown): never {
  throw new InputError(
    `${name}: expected ${wanted}, not ${typeof value === 'string' ? quote(value) : 'several values'}.`,
  );
}

export function durationIn(name: string, value: unknown): number | undefined {
  if (value === undefined) return undefined;
  return (
    (typeof value === 'string' ? parseDuration(value) : undefined) ?? refuse(name, 'a duration such as 30s', value)
  );
}

export function numberIn(name: string, value: unknown, form: 'whole' | 'any' = 'whole'): number | undefined {
  if (value === undefined) return undefined;
  const pattern = form === 'whole' ? /^\d{1,15}$/ : /^-?\d{1,15}(\.\d+)?$/;
  return typeof value === 'string' && pattern.test(value)
    ? Number(value)
    : refuse(name, form === 'whole' ? 'a whole number' : 'a number', value);
}
