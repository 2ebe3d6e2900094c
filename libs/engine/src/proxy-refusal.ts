import { selectorsOf } from '@podrace/director';
import { subjectInfo, subjectsMatching } from '@podrace/protocol';
import type { Scenario } from '@podrace/scenario';

/** Why the CRI proxy cannot apply these faults or see these moments, if it cannot. */
export function proxyRefusal(scenario: Pick<Scenario, 'steps' | 'faults'>): string | undefined {
  for (const { on, match } of selectorsOf(scenario)) {
    const inner = subjectsMatching(on).find((subject) => subjectInfo(subject)?.proxied !== true);
    if (inner !== undefined) {
      return `${inner} is inside the kubelet, and only cri.call.*, cri.stream.open and cri.event pass through the proxy`;
    }
    if (match?.caller !== undefined) return 'a proxy cannot tell which part of the kubelet made a call (match: caller)';
    if (match?.source !== undefined) return "a CRI message does not name its pod's source (match: source)";
  }
  return undefined;
}
