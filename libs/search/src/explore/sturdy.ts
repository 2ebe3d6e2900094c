import { MILLISECOND, SECOND } from '@podrace/protocol';
import type { Fault, RecordOf, TraceRecord } from '@podrace/protocol';
import { isProxied } from './plan';
import type { Injection } from './plan';
import { countLike, isCommand, isLandmark, legOf, matchOf, momentOf } from './sites';
import type { Send } from './sites';

/** Round delays, in the order of preference: the first few are short, yet well above a real node's noise. */
const LADDER_US = [300, 1000, 2000, 4000, 8000, 12_000, 20_000, 30_000, 100, 30, 10].map((ms) => ms * MILLISECOND);
const MAX_HOLDS = 4;

function sendsOf(records: readonly TraceRecord[]): Send[] {
  return records.filter((record) => record.kind === 'send');
}

function momentAt(message: Send, among: readonly Send[]): ReturnType<typeof momentOf> {
  const nth = countLike(message, among.slice(0, among.indexOf(message) + 1));
  return momentOf({ subject: message.subject, phase: legOf(message), match: matchOf(message), nth });
}

/** How many reads have gone before depends on the timers, so this counts from the last command instead. */
function anchored(fault: Fault, before: readonly Send[]): Fault | undefined {
  const message = before.at(-1);
  const anchor = before.findLast(({ subject, phase }) => isCommand(subject) && phase === 'reply');
  if (message === undefined || anchor === undefined || isLandmark(message.subject)) return undefined;
  const since = before.slice(before.indexOf(anchor));
  return { ...fault, match: matchOf(message), from: momentAt(anchor, before), nth: countLike(message, since) };
}

/** An order in place of a delay: the message waits for one of the last that passed it. */
function holds(fault: Fault, during: readonly Send[]): Fault[] {
  const { delayUs = 0, ...rest } = fault;
  const visible = during.filter(({ subject }) => isProxied(subject) || !fault.on.every(isProxied));
  const firsts = visible.filter((send, at) => visible.findIndex(({ subject }) => subject === send.subject) === at);
  const telling = [
    ...visible.filter(({ subject }) => isLandmark(subject)).slice(-MAX_HOLDS),
    ...firsts.slice(-MAX_HOLDS),
  ];
  const atMostUs = Math.ceil((2 * delayUs) / SECOND + 10) * SECOND;
  return telling.toReversed().map((send) => ({ ...rest, holdUntil: momentAt(send, during), atMostUs }));
}

/**
 * Other ways to write a fault, which may fail on more seeds than the one that was found, the preferred first. `records`
 * are those of the failing run, in which the fault has this `id`.
 */
export function* sturdierForms(
  injection: Injection,
  id: string,
  records: readonly TraceRecord[],
  timeoutUs: number,
): Generator<Injection> {
  const { kind, fault } = injection;
  const firing = records.find((record): record is RecordOf<'fault'> => record.kind === 'fault' && record.fault === id);
  if (fault === undefined || firing === undefined) return;
  const sends = sendsOf(records);
  const place = sends.findIndex((send) => send.id === firing.causes[0]) + 1;
  const anchoredFault = anchored(fault, sends.slice(0, place));
  const selections = [
    ...(anchoredFault === undefined ? [fault] : fault.nth === 1 ? [fault, anchoredFault] : [anchoredFault, fault]),
    { ...(anchoredFault ?? fault), nth: 1, times: (fault.times ?? 1) + ((anchoredFault ?? fault).nth ?? 1) + 1 },
  ];

  const { delayUs } = fault;
  const offsetUs = kind === 'outlive' ? timeoutUs : 0;
  const delaysUs = kind === 'hang' ? [] : LADDER_US.map((stepUs) => offsetUs + stepUs);
  for (const selection of selections) {
    if (delayUs !== undefined) for (const other of delaysUs) yield { kind, fault: { ...selection, delayUs: other } };
    if (delayUs !== undefined && kind === 'delay' && selection.times === undefined) {
      const during = sends.slice(place).filter(({ atUs }) => atUs < firing.atUs + delayUs);
      for (const hold of holds(selection, during)) yield { kind, fault: hold };
    }
    yield { kind, fault: selection };
  }
}

/** The fault as a noisy system might apply it. Only the part of a delay past the caller's deadline is scaled. */
export function skewed(injection: Injection, factor: number, timeoutUs: number): Injection {
  const { kind, fault } = injection;
  if (fault?.delayUs === undefined || kind === 'hang') return injection;
  const offsetUs = kind === 'outlive' ? timeoutUs : 0;
  return { kind, fault: { ...fault, delayUs: Math.round(offsetUs + (fault.delayUs - offsetUs) * factor) } };
}
