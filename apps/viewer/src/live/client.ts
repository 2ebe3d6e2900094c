import { TraceReader } from '@podrace/trace';
import type { TraceOpener } from '@podrace/trace';

export class Refused extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The API of the lab that served this page. */
export class LabClient {
  constructor(
    private readonly token: string,
    private readonly signal: AbortSignal,
  ) {}

  async json<T>(method: string, path: string, body?: string): Promise<T> {
    return (await (await this.request(method, path, body)).json()) as T;
  }

  async text(path: string): Promise<string> {
    return (await this.request('GET', path)).text();
  }

  /** Resolves when the lab ends this trace. */
  async follow(open: TraceOpener): Promise<void> {
    const trace = new TraceReader("The lab's trace", open);
    const chunks = (await this.request('GET', 'trace')).body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk = await chunks?.read(); chunk?.done === false; chunk = await chunks?.read()) trace.push(chunk.value);
  }

  private async request(method: string, path: string, body?: string): Promise<Response> {
    const headers = { Authorization: `Bearer ${this.token}`, 'Content-Type': 'application/yaml' };
    const response = await fetch(path, { method, headers, body, signal: this.signal });
    if (response.ok) return response;
    const { error } = (await response.json().catch(() => ({}))) as { error?: string };
    throw new Refused(response.status, error ?? `The lab answered ${response.status}.`);
  }
}
