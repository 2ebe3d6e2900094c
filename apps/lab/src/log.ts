import { printable } from '@podrace/report';

/** What a person who runs the lab should know. It goes to their terminal, the log file or Docker's log. */
export function log(text: string): void {
  process.stderr.write(`${new Date().toISOString()} ${printable(text)}\n`);
}
