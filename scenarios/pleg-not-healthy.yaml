version: 1
name: pleg-not-healthy
description: Status calls hang for one pod. Each relist then takes two timeouts, which is past the health threshold, and the whole node stops syncing.
references:
  - https://github.com/kubernetes/kubernetes/issues/94829
kubelet: { release: 1.31.4 }
steps:
  - at: 0s
    apply: &stuck
      apiVersion: v1
      kind: Pod
      metadata: { name: stuck }
      spec:
        containers: [{ name: app, image: 'web:1' }]
  - at: 5m10s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        containers: [{ name: app, image: 'web:1' }]
faults:
  - { on: cri.call.ContainerStatus, match: { pod: stuck }, drop: true }
duration: 5m50s
invariants: [pleg-live]
expect:
  violated: [pleg-live]
  result: { pods: [{ name: web, sandboxes: 0 }] }
fixes:
  - name: reinspect-once
    description: Inspect a failing pod once in each relist. One timeout is within the threshold.
    references: [https://github.com/kubernetes/kubernetes/pull/128518]
    merged: 1.32.0
    kubelet: { switches: { reinspect-once: on } }
    expect:
      result: { pods: [{ name: web, sandboxes: 1 }] }
variants:
  - name: two-stuck-pods
    description: With that fix, two such pods still cost two timeouts.
    kubelet: { release: 1.34.3 }
    steps: [{ at: 0s, apply: *stuck, copies: 2 }]
    faults: [{ on: cri.call.ContainerStatus, drop: true }]
    duration: 6m10s
    expect: { violated: [pleg-live] }
