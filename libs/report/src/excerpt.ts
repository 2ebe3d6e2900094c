import type { Remark } from './narrator';

export interface Line extends Remark {
  atUs: number;
  /** Orders lines of one instant. */
  sequence: number;
  pod?: string;
  uid?: string;
  /** The line of the log that it comes from. */
  line?: number;
  /** How many times in a row it happened. */
  times: number;
  lastAtUs: number;
  /** How many lines were left out just after this one. */
  omitted: number;
}

const OPENING = 8;
const LEAD_UP = 14;
const AFTERMATH = 8;

/** A bounded selection of one pod's lines: how it began, what led up to the first violation, and what came of it. */
export class Excerpt {
  readonly lines: Line[] = [];
  private leftAfterPivot: number | undefined;

  add(line: Line): void {
    const { lines } = this;
    const last = lines.at(-1);
    // A loop says the same one or two things over and over.
    const repeated = last?.omitted === 0 ? lines.slice(-2).find((old) => isRepeat(old, line)) : undefined;
    if (repeated !== undefined) {
      repeated.times++;
      repeated.lastAtUs = line.atUs;
    } else if (this.leftAfterPivot === undefined) {
      lines.push(line);
      if (lines.length > OPENING + LEAD_UP) this.dropOldest();
    } else if (this.leftAfterPivot-- > 0 || last === undefined) lines.push(line);
    else last.omitted++;
  }

  /** The first violation has happened. */
  pivot(): void {
    this.leftAfterPivot ??= AFTERMATH;
  }

  private dropOldest(): void {
    const [dropped] = this.lines.splice(OPENING, 1);
    const before = this.lines[OPENING - 1];
    if (before !== undefined && dropped !== undefined) before.omitted += 1 + dropped.omitted;
  }
}

function isRepeat(old: Line, line: Line): boolean {
  return old.text === line.text && old.uid === line.uid && line.who !== 'step' && line.who !== 'kubectl';
}
