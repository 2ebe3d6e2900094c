import { parseRfc3339, timeOfDayUs } from './calendar';
import type { Calendar } from './calendar';
import { closingQuote, JsonFields, parseObject, TextFields } from './fields';
import type { Fields } from './fields';

/** Where a log entry begins in a line, behind whatever journald, syslog, grep or a reporter put in front of it. */
export interface Head {
  form: 'klog' | 'json' | 'runtime';
  start: number;
}

export interface Entry {
  /** A structured line's message, or the whole of a free-text one. */
  message: string;
  /** Absent for free text. */
  fields?: Fields;
}

/** No prefix is longer, and looking further would find entries that are only quoted. */
const MAX_PREFIX = 400;
const ANY_HEAD = /(?<![A-Za-z0-9])[IWEF][01]\d[0-3]\d +\d\d:\d\d:\d\d|\{ ?"|time="\d{4}-/;
const KLOG_HEAD = /[IWEF][01]\d[0-3]\d +\d\d:\d\d:\d\d/y;
const KLOG_TIME = /.(\d\d)(\d\d) +(\d\d):(\d\d):(\d\d)(?:[.,](\d+))?/y;
/** The process id, the `file:line` and the bracket may each have been edited out. */
const KLOG_REST = /[IWEF]\d{4} +[\d:.,]+\s*(?:\d+\s+)?(?:[\w./-]+\.go(?::\d+)?)?\]?\s*/y;
const KLOG_PID = /[IWEF]\d{4} +[\d:.,]+\s+(\d+)\s/y;
const JSON_TIME = /"ts": ?"?([\d.eE+:TZ-]{1,40})/g;
const JSON_MESSAGE = /"msg": ?"/g;
// eslint-disable-next-line no-control-regex
const COLOUR = /\x1b\[[\d;]*[mK]/g;
const WRAPPER = /"(MESSAGE|log)" ?: ?"/;
const HOST = /\d\d:\d\d:\d\d\S* ([\w.-]+) [\w./-]+(?:\[\d+\])?: $/;

function execAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

const RAW_KLOG: Head = { form: 'klog', start: 0 };

/** The line without `grep --color`'s escapes, and out of the JSON in which `journalctl -o json` or Docker wraps it. */
export function unwrap(line: string): string {
  if (line.charCodeAt(0) === 123 && !line.startsWith('{"ts"')) {
    const key = WRAPPER.exec(line)?.[1];
    const inner = key === undefined ? undefined : parseObject(line)[key];
    if (typeof inner === 'string') return inner.trimEnd();
  }
  return line.includes('\x1b') ? line.replace(COLOUR, '') : line;
}

export function findHead(line: string): Head | undefined {
  KLOG_HEAD.lastIndex = 0;
  if (KLOG_HEAD.test(line)) return RAW_KLOG;
  const start = line.slice(0, MAX_PREFIX).search(ANY_HEAD);
  if (start === -1) return undefined;
  if (line[start] !== '{') return { form: line[start] === 't' ? 'runtime' : 'klog', start };
  return execAt(JSON_TIME, line, start) !== null && line.includes('"msg"') ? { form: 'json', start } : undefined;
}

export function readEntry(line: string, { form, start }: Head): Entry {
  if (form === 'runtime') {
    const fields = new TextFields(line, start);
    return { message: fields.get('msg') ?? '', fields };
  }
  if (form === 'json') {
    const from = execAt(JSON_MESSAGE, line, start) === null ? line.length : JSON_MESSAGE.lastIndex;
    const message = line.slice(from, closingQuote(line, from));
    const fields = new JsonFields(line.slice(start));
    return { message: message.includes('\\') ? (fields.get('msg') ?? message).trimEnd() : message, fields };
  }
  KLOG_REST.lastIndex = start;
  const from = KLOG_REST.test(line) ? KLOG_REST.lastIndex : line.length;
  if (line.charCodeAt(from) !== 34) return { message: line.slice(from) };
  const end = closingQuote(line, from + 1);
  return { message: line.slice(from + 1, end), fields: new TextFields(line, end) };
}

function digits(text: string, from: number, count: number): number {
  let value = 0;
  for (let at = from; at < from + count; at++) {
    const digit = text.charCodeAt(at) - 48;
    value = digit >= 0 && digit <= 9 ? value * 10 + digit : Number.NaN;
  }
  return value;
}

function klogTimeUs(line: string, at: number, calendar: Calendar): number | undefined {
  const month = digits(line, at + 1, 2);
  const day = digits(line, at + 3, 2);
  const seconds = (digits(line, at + 6, 2) * 60 + digits(line, at + 9, 2)) * 60 + digits(line, at + 12, 2);
  let timeUs = seconds * 1e6 + digits(line, at + 15, 6);
  if (Number.isNaN(timeUs) || line[at + 14] !== '.') {
    const [, , , ...time] = execAt(KLOG_TIME, line, at) ?? [];
    timeUs = timeOfDayUs(...time);
  }
  return month >= 1 && month <= 12 && day >= 1 && day <= 31 ? calendar.place(month, day, timeUs) : undefined;
}

function jsonTimeUs(line: string, at: number): number | undefined {
  const stamp = execAt(JSON_TIME, line, at)?.[1];
  const value = Number(stamp);
  if (Number.isNaN(value)) return parseRfc3339(stamp);
  // Milliseconds, but seconds in the first releases that had the format.
  const unixUs = Math.round(value < 1e11 ? value * 1e6 : value * 1e3);
  return unixUs > 0 && Number.isSafeInteger(unixUs) ? unixUs : undefined;
}

/** The entry's own time. A prefix's time is when the journal got round to it, which may be minutes later. */
export function readTimeUs(line: string, { form, start }: Head, calendar: Calendar): number | undefined {
  if (form === 'klog') return klogTimeUs(line, start, calendar);
  const unixUs = form === 'json' ? jsonTimeUs(line, start) : parseRfc3339(line.slice(start + 6, start + 50));
  return unixUs === undefined ? undefined : calendar.placeUnix(unixUs);
}

export function readProcessId(line: string, { form, start }: Head): number | undefined {
  if (form !== 'klog') return undefined;
  // As klog writes it, it is padded to seven places.
  if (line.charCodeAt(start + 21) === 32 && line.charCodeAt(start + 29) === 32) {
    let from = start + 22;
    while (from < start + 28 && line.charCodeAt(from) === 32) from++;
    const padded = digits(line, from, start + 29 - from);
    if (!Number.isNaN(padded)) return padded;
  }
  const pid = execAt(KLOG_PID, line, start)?.[1];
  return pid === undefined ? undefined : Number(pid);
}

/** The host in a journal's or syslog's prefix. */
export function readHost(line: string, { start }: Head): string | undefined {
  return HOST.exec(line.slice(0, start))?.[1];
}
