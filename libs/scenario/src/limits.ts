const MIB = 2 ** 20;

/** Each is far above real use, and low enough that the refusal comes before a 512 MB heap is full. */
export const LIMITS = {
  /** Of one file, and of all the manifests that one scenario or folder brings in. */
  bytes: 16 * MIB,
  /** Keys, values and punctuation in one YAML document. */
  tokens: 1_000_000,
  nesting: 100,
  /** What aliases may add to one file. */
  aliasBytes: 16 * MIB,
  /** Applied in one run, counting copies and edits. */
  pods: 5000,
  containersPerPod: 200,
  steps: 10_000,
  faults: 1000,
  /** Fixes, and variants. */
  overlays: 100,
} as const;

export function mebibytes(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
