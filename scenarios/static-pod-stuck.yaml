version: 1
name: static-pod-stuck
description: A version that is edited away while it waits for the name stays at the head of the queue, so the next one never starts.
references:
  - https://github.com/kubernetes/kubernetes/issues/107733
  - https://github.com/kubernetes/kubernetes/pull/107900
kubelet: { release: 1.23.4 }
workloads:
  app: { stopsIn: 3s }
steps:
  - at: 0s
    apply: &v1
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        containers: [{ name: app, image: 'web:1' }]
  - at: 3s
    apply: &v2
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        containers: [{ name: app, image: 'web:2' }]
  - at: 3.5s
    apply: &v3
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        containers: [{ name: app, image: 'web:3' }]
duration: 45s
invariants: [converges, static-exclusive]
expect:
  violated: [converges]
  result: { pods: [{ name: web, lives: 3, containers: [{ name: app, created: 1, running: 0 }] }] }
control:
  description: The second edit waits until the first has started.
  steps: [{ at: 0s, apply: *v1 }, { at: 3s, apply: *v2 }, { at: 22s, apply: *v3 }]
fixes:
  - name: queue-skip
    description: A waiter that is told to terminate exits, and dead waiters are skipped.
    references: [https://github.com/kubernetes/kubernetes/pull/107900]
    merged: 1.23.5
    kubelet: { switches: { static-pod-gate: queue-skip } }
    expect:
      result: { pods: [{ name: web, status: Running, containers: [{ name: app, created: 2, running: 1 }] }] }
  - name: revert
    description: Take the queue out again, which trades this bug for static-pod-overlap.
    references: [https://github.com/kubernetes/kubernetes/pull/107734]
    merged: never
    kubelet: { switches: { static-pod-gate: none } }
    expect: { violated: [static-exclusive] }
