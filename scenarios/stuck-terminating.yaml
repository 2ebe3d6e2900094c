version: 1
name: stuck-terminating
description: A removed pod's stop fails once. Its retry is dropped because the pod is no longer known, so it never finishes.
references:
  - https://github.com/kubernetes/kubernetes/pull/113145
kubelet: { release: 1.25.3 }
steps:
  - at: 0s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        terminationGracePeriodSeconds: 2
        containers: [{ name: app, image: 'web:1' }]
  - { after: { on: cri.call.StartContainer, match: { container: app }, wait: 3s }, delete: web }
faults:
  - { on: cri.call.StopPodSandbox, nth: 1, error: UNAVAILABLE }
duration: 40s
invariants: [terminates]
expect:
  violated: [terminates]
fixes:
  - name: orphan-worker-drive
    description: Housekeeping drives a removed pod's worker to its end.
    references: [https://github.com/kubernetes/kubernetes/pull/113145]
    merged: 1.27.0
    kubelet: { switches: { orphan-worker-drive: on } }
    duration: 15s
