import { spawn } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect as connectHttp2 } from 'node:http2';
import type { ClientHttp2Session, IncomingHttpHeaders } from 'node:http2';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { CriClient, pb } from '@podrace/cri';
import { openRuntime } from '@podrace/engine';
import type { RuntimeHost } from '@podrace/engine';
import { BUSYBOX_IMAGE, findProgram, packagePath, RealClock } from '@podrace/host';
import { framed } from '../libs/cri/src/proxy/grpc';
import { figure, median, note, target, timeMs } from './measure';

const PODS = 30;
const WARM_UP_ROUNDS = 3000;
const ROUNDS = 3000;
const MEMORY_CALLS = 100_000;
const MEMORY_SAMPLES = 20;

/** Returns the id of one of the containers. */
async function startPods(runtime: RuntimeHost): Promise<string> {
  const client = new CriClient({
    socket: runtime.socket,
    clock: new RealClock(),
    logRoot: join(runtime.folder, 'logs'),
  });
  const command = ['sleep', '3600'];
  const config = { name: 'app', attempt: 0, image: BUSYBOX_IMAGE, command, args: [], env: [], hash: '0' };
  let id = '';
  for (let i = 0; i < PODS; i++) {
    const sandbox = {
      name: `pod-${i}`,
      namespace: 'default',
      uid: `uid-${i}`,
      attempt: 0,
      annotations: {},
      hostNetwork: false,
    };
    const { id: sandboxId } = await client.call('RunPodSandbox', { config: sandbox });
    ({ id } = await client.call('CreateContainer', { sandboxId, sandbox, config }));
    await client.call('StartContainer', { id });
  }
  client.close();
  return id;
}

/** Bare HTTP/2, with no decoding: a slower client would flatter the ratio. */
function call(session: ClientHttp2Session, method: string, body: Buffer): Promise<void> {
  const path = `/runtime.v1.RuntimeService/${method}`;
  const headers = { ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers' };
  return new Promise((resolve, reject) => {
    session
      .request(headers)
      .on('trailers', (trailers: IncomingHttpHeaders) => trailers['grpc-status'] === '0' && resolve())
      .on('close', () => reject(new Error(`${method} failed`)))
      .resume()
      .end(body);
  });
}

function residentMb(child: ChildProcess): number {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1]) / 1024;
}

async function main(): Promise<void> {
  const runtime = await openRuntime('containerd');
  const children: ChildProcess[] = [];
  const sessions = new Map<string, ClientHttp2Session>();
  const dial = async (name: string, socket: string): Promise<ClientHttp2Session> => {
    while (!existsSync(socket)) await pause(10);
    const session = connectHttp2('http://localhost', { createConnection: () => connect(socket) });
    sessions.set(name, session);
    return session;
  };
  try {
    const containerId = await startPods(runtime);
    const requests = {
      ListContainers: framed(new Uint8Array()),
      ContainerStatus: framed(pb.ContainerStatusRequest.encode({ containerId }).finish()),
    };
    await dial('direct', runtime.socket);
    const [proxySocket, socatSocket] = [join(runtime.folder, 'proxy.sock'), join(runtime.folder, 'socat.sock')];
    const args = [packagePath('bin', 'podrace.js'), 'proxy', '--listen', proxySocket, '--upstream', runtime.socket];
    const proxy = spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'inherit'] });
    children.push(proxy);
    const proxied = await dial('proxy', proxySocket);
    const socat = findProgram('socat');
    if (socat === undefined) note('socat is not installed, so there is no floor');
    else {
      children.push(spawn(socat, ['-b', '262144', `UNIX-LISTEN:${socatSocket}`, `UNIX-CONNECT:${runtime.socket}`]));
      await dial('socat', socatSocket);
    }

    for (const [method, body] of Object.entries(requests)) {
      // The routes take turns, so that a busy moment costs them all alike.
      const samples = new Map([...sessions.keys()].map((name) => [name, [] as number[]]));
      for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
        for (const [name, session] of sessions) {
          const ms = await timeMs(() => call(session, method, body));
          if (round >= 0) samples.get(name)?.push(ms);
        }
      }
      const ms = (name: string): number => median(samples.get(name) ?? []);
      target(`${method} through the idle proxy, over the direct call`, ms('proxy') / ms('direct'), { atMost: 2 });
      const routes = [...samples.keys()].map(
        (name) => `${name} ${figure(ms(name))} ms (${figure(ms(name) / ms('direct'))})`,
      );
      note(`medians with ${PODS} pods: ${routes.join(', ')}`);
    }

    const resident: number[] = [];
    for (let calls = 10; calls <= MEMORY_CALLS; calls += 10) {
      const methods = ['ListContainers', ...Array<'ContainerStatus'>(9).fill('ContainerStatus')] as const;
      await Promise.all(methods.map((method) => call(proxied, method, requests[method])));
      if (calls % (MEMORY_CALLS / MEMORY_SAMPLES) === 0) resident.push(residentMb(proxy));
    }
    const [early, late] = [median(resident.slice(0, 5)), median(resident.slice(-5))];
    target(`proxy memory, last quarter of ${figure(MEMORY_CALLS)} calls over the first`, late / early, {
      atMost: 1.15,
    });
    note(`resident: ${figure(early)} MB, then ${figure(late)} MB`);
  } finally {
    for (const session of sessions.values()) session.destroy();
    await Promise.all(children.filter((child) => child.kill()).map((child) => once(child, 'exit')));
    await runtime.close();
  }
}

void main();
