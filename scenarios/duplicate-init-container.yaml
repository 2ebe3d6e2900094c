version: 1
name: duplicate-init-container
description: A late start event has a once-only init container run twice. The copy fails, so the pod never initialises.
references:
  - https://github.com/kubernetes/kubernetes/pull/122778
  - https://github.com/kubernetes/kubernetes/pull/126543
kubelet: { release: 1.31.4, pleg: evented }
workloads:
  init: { runs: 2s, onlyOnce: true }
steps:
  - at: 0s
    apply: &web
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        initContainers: [{ name: init, image: 'setup:1' }]
        containers: [{ name: app, image: 'web:1' }]
faults:
  - { on: cri.event, match: { type: started, container: init }, delay: 300ms }
duration: 10s
invariants: [single-instance]
expect:
  violated: [single-instance]
  result: { pods: [{ name: web, status: 'Init:CrashLoopBackOff', containers: [{ name: app, created: 0 }] }] }
fixes:
  - name: created-grace
    description: Leave a created container alone for a minute.
    references: [https://github.com/kubernetes/kubernetes/pull/122778]
    merged: never
    kubelet: { switches: { created-grace: 60s } }
    expect:
      result: { pods: [{ name: web, sandboxes: 1, containers: [{ name: app, created: 1, running: 1 }] }] }
  - name: event-timestamp
    description: Stamp events correctly, so that the worker waits. This only narrows the window; see duplicate-container-window.
    references: [https://github.com/kubernetes/kubernetes/pull/124297]
    merged: 1.32.0
    kubelet: { switches: { event-timestamp: exact } }
    steps:
      # The 5 s stamp begins with the stream, so this starts the pod just after one.
      - { after: { on: cri.stream.open, wait: 10.5s }, apply: *web }
    duration: 15s
    expect:
      result: { pods: [{ name: web, sandboxes: 1, containers: [{ name: app, created: 1, running: 1 }] }] }
variants:
  - name: created-init-ignored
    description: 1.30.3 does nothing for a created init container, which spares it this bug and gives it init-stuck-created.
    kubelet: { release: 1.30.3 }
