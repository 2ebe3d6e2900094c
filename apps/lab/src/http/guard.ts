import type { NextFunction, Request, Response } from 'express';
import { createHash, timingSafeEqual } from 'node:crypto';
import { Refusal } from '../refusal';

const LOOPBACK_NAMES = ['127.0.0.1', 'localhost', '[::1]'];
/** These show nothing of what the lab holds. */
export const PUBLIC_PATHS: readonly string[] = ['/', '/healthz', '/openapi.json'];

function hashed(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

type Asked = Pick<Request, 'method' | 'path' | 'headers'>;

/**
 * The lab can start containers, so it lets no stranger in. The Host check stops a web page that has pointed its own
 * name at loopback, and the Origin check any other page.
 */
export function refusalOf(
  { method, path, headers }: Asked,
  token: string,
  hosts: readonly string[],
): Refusal | undefined {
  const { host = '', origin, authorization = '' } = headers;
  if (![...LOOPBACK_NAMES, ...hosts].includes(host.toLowerCase().replace(/:\d+$/, ''))) {
    return new Refusal(403, 'The Host header must name loopback, or a name in PODRACE_HOSTS.');
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    return new Refusal(403, "A request from a browser must come from the lab's own page.");
  }
  if ((method === 'GET' || method === 'HEAD') && PUBLIC_PATHS.includes(path)) return undefined;
  const given = /^Bearer +(.+)$/i.exec(authorization)?.[1];
  if (given === undefined) return new Refusal(401, 'Send the lab\'s token, as "Authorization: Bearer <token>".');
  return timingSafeEqual(hashed(given), hashed(token)) ? undefined : new Refusal(401, "That is not this lab's token.");
}

/** It comes before the body is read. */
export function guard(token: string, hosts: readonly string[]): (...call: [Request, Response, NextFunction]) => void {
  return (request, response, next) => {
    response.set({ 'Cache-Control': 'no-store', 'X-Content-Type-Options': 'nosniff', 'X-Frame-Options': 'DENY' });
    const refusal = refusalOf(request, token, hosts);
    if (refusal === undefined) return next();
    if (refusal.status === 401) response.set('WWW-Authenticate', 'Bearer');
    response.status(refusal.status).json({ error: refusal.message });
  };
}
