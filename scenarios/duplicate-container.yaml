version: 1
name: duplicate-container
description: A second sync reads "created" before the start event arrives, and starts the container again.
references:
  - https://github.com/kubernetes/kubernetes/pull/122778
  - https://github.com/kubernetes/kubernetes/issues/123087
kubelet: { release: 1.31.4, pleg: evented }
workloads:
  app: { binds: 8080 }
steps:
  - at: 0s
    apply: &web
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        containers: [{ name: app, image: 'web:1' }]
faults:
  - { on: cri.event, match: { type: started, container: app }, delay: 300ms }
duration: 20s
invariants: [single-instance]
expect:
  violated: [single-instance]
  result: { pods: [{ name: web, sandboxes: 1, containers: [{ name: app, created: { min: 2 } }] }] }
control:
  faults: []
  expect:
    result: { pods: [{ name: web, sandboxes: 1, containers: [{ name: app, created: 1, running: 1 }] }] }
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
    expect:
      result: { pods: [{ name: web, sandboxes: 1, containers: [{ name: app, created: 1, running: 1 }] }] }
