import { request } from 'node:http';
import { startPodrace } from './cli';
import { until } from './until';

export function podManifest(name: string) {
  const app = { name: 'app', image: 'web:1', env: [{ name: 'PASSWORD', value: 'hunter2' }] };
  return JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec: { containers: [app] } });
}

/** A user with a lab of their own, which no other suite's commands can find, and with no Docker to look in. */
export class LabUser {
  url = '';
  token = '';
  pid = 0;
  readonly env: Record<string, string>;

  constructor(folder: string) {
    this.env = {
      PODRACE_STATE: folder,
      PODRACE_LAB: '',
      PODRACE_TOKEN: '',
      DOCKER_HOST: `unix://${folder}/no-docker.sock`,
    };
  }

  start = (args: string[], input = '') => startPodrace(args, { env: this.env, input });
  podrace = (...args: string[]) => this.start(args).done;

  async up(...args: string[]) {
    const { code, stdout, stderr } = await this.podrace('up', '--detach', '--json', ...args);
    if (code !== 0) throw new Error(stderr);
    const { url, token, pid } = JSON.parse(stdout);
    Object.assign(this, { url, token, pid });
  }

  /** `fetch` will not set a Host header. */
  call(route: string, body?: string, headers: Record<string, string> = {}) {
    const [method, path] = route.split(' ');
    const all = { authorization: `Bearer ${this.token}`, ...headers };
    return new Promise<{ status?: number; text: string }>((resolve, reject) => {
      request(this.url + path, { method, headers: all, agent: false }, async (response) => {
        resolve({ status: response.statusCode, text: (await response.setEncoding('utf8').toArray()).join('') });
      })
        .on('error', reject)
        .end(body);
    });
  }

  async api(route: string, body?: string) {
    const { status = 0, text } = await this.call(route, body);
    if (status >= 300) throw new Error(`${route}: ${text}`);
    return JSON.parse(text);
  }

  async pod(name: string) {
    return (await this.api('GET /pods')).pods.find((pod) => pod.name === name);
  }

  untilRunning(name: string) {
    return until(async () => {
      const pod = await this.pod(name);
      return pod?.status === 'Running' && pod;
    });
  }

  /** Waits until the lab has reported `count` outages, all of them over. */
  untilRecovered(count: number) {
    return until(async () => {
      const { outages, parts } = await this.api('GET /status');
      const over = outages.length >= count && outages.every(({ backMs }) => backMs !== null);
      return over && !Object.values(parts).includes(false) && outages.at(-1);
    });
  }
}
