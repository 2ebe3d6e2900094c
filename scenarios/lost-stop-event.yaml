version: 1
name: lost-stop-event
description: One stop event is lost. The 5 s stamp goes on vouching for the cache, so a dead container is reported as running.
references:
  - https://github.com/containerd/containerd/issues/8892
kubelet: { release: 1.34.3, pleg: evented }
workloads:
  app: [{ runs: 6s, exitCode: 1 }, { runs: forever }]
steps:
  - at: 0s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        containers: [{ name: app, image: 'web:1' }]
faults:
  - { on: cri.event, match: { type: stopped, container: app }, nth: 1, drop: true }
duration: 40s
invariants: [converges]
expect:
  violated: [converges]
  result: { pods: [{ name: web, status: Running, containers: [{ name: app, created: 1, running: 0 }] }] }
fixes:
  - name: event-handling
    description: Only the generic PLEG writes the cache; an event merely asks it to relist.
    references:
      [https://github.com/kubernetes/kubernetes/pull/137362, https://github.com/kubernetes/kubernetes/pull/139262]
    merged: 1.37.0
    kubelet: { switches: { event-handling: relist, on-demand-relist: on } }
    expect:
      result: { pods: [{ name: web, containers: [{ name: app, created: 2, running: 1 }] }] }
