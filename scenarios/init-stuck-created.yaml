version: 1
name: init-stuck-created
description: One failed StartContainer leaves an init container created, a state for which the sidecar-aware path does nothing.
references:
  - https://github.com/kubernetes/kubernetes/issues/126440
  - https://github.com/kubernetes/kubernetes/pull/126543
kubelet: { release: 1.30.3 }
steps:
  - at: 0s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        initContainers: [{ name: init, image: 'setup:1' }]
        containers: [{ name: app, image: 'web:1' }]
faults:
  - { on: cri.call.StartContainer, match: { container: init }, nth: 1, error: UNAVAILABLE }
duration: 35s
invariants: [converges]
expect:
  violated: [converges]
  result: { pods: [{ name: web, phase: Pending, containers: [{ name: init, created: 1 }, { name: app, created: 0 }] }] }
fixes:
  - name: init-created-restart
    description: Start a created init container again.
    references: [https://github.com/kubernetes/kubernetes/pull/126543]
    merged: 1.30.5
    kubelet: { switches: { init-created-restart: on } }
    expect:
      result: { pods: [{ name: web, status: Running, containers: [{ name: init, created: 2 }] }] }
