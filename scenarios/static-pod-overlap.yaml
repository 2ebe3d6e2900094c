version: 1
name: static-pod-overlap
description: An edited static pod has a new UID, and nothing makes it wait for its predecessor to stop.
references:
  - https://github.com/kubernetes/kubernetes/issues/97722
  - https://github.com/kubernetes/kubernetes/pull/104743
kubelet: { release: 1.22.4 }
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
duration: 22s
invariants: [static-exclusive]
expect:
  violated: [static-exclusive]
control:
  description: The new version arrives after the old one has stopped.
  steps: [{ at: 0s, apply: *v1 }, { at: 3s, delete: web }, { at: 10s, apply: *v2 }]
fixes:
  - name: static-pod-gate
    description: Queue static pods by name.
    references: [https://github.com/kubernetes/kubernetes/pull/104743]
    merged: 1.22.5
    kubelet: { switches: { static-pod-gate: queue } }
    expect:
      result: { pods: [{ name: web, lives: 2, containers: [{ name: app, created: 2, running: 1 }] }] }
