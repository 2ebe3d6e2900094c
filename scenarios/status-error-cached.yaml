version: 1
name: status-error-cached
description: After a reboot, one status read fails and its error is cached. The worker skips every sync, so nothing happens that would send an event, and the pod stays down until the next relist, five minutes on.
references:
  # No report of it was found. This change cured the same symptom by inspecting again at the next relist, then a second away.
  - https://github.com/kubernetes/kubernetes/pull/25077
kubelet: { release: 1.34.3, pleg: evented }
steps:
  - at: 0s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        containers: [{ name: app, image: 'web:1' }]
  - { after: { on: cri.call.StartContainer, wait: 1s }, restart: node }
faults:
  - on: cri.call.ContainerStatus
    from: { on: cri.call.StartContainer, wait: 1s }
    nth: 1
    error: UNAVAILABLE
duration: 42s
invariants: [converges]
expect:
  violated: [converges]
  result: { pods: [{ name: web, sandboxes: 1, containers: [{ name: app, created: 1, running: 0 }] }] }
fixes:
  - name: event-handling
    references:
      [https://github.com/kubernetes/kubernetes/pull/137362, https://github.com/kubernetes/kubernetes/pull/139262]
    merged: 1.37.0
    kubelet: { switches: { event-handling: relist, on-demand-relist: on } }
variants:
  - name: generic
    description: The next relist, a second later, reads the status again.
    kubelet: { pleg: generic }
    expect: { violated: [] }
