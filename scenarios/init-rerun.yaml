version: 1
name: init-rerun
description: Once a finished init container is removed, the next sync runs it again, beside the main container.
references:
  - https://github.com/kubernetes/kubernetes/pull/96572
kubelet:
  release: 1.20.3
  config: { syncFrequency: 5s } # With the default the same happens, after 60 to 90 s.
steps:
  - &apply
    at: 0s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        initContainers: [{ name: init, image: 'setup:1' }]
        containers: [{ name: app, image: 'web:1' }]
  - { after: { on: cri.call.StartContainer, match: { container: app }, wait: 2s }, removeContainer: web/init }
duration: 16s
invariants: [init-once, init-order]
expect:
  violated: [init-once]
  result: { pods: [{ name: web, containers: [{ name: init, created: 2 }, { name: app, created: 1, running: 1 }] }] }
control:
  steps: [*apply]
fixes:
  - name: init-skip-if-main-running
    description: A running regular container means that initialisation is done.
    references: [https://github.com/kubernetes/kubernetes/pull/96572]
    merged: 1.21.0
    kubelet: { switches: { init-skip-if-main-running: on } }
    expect:
      result: { pods: [{ name: web, containers: [{ name: init, created: 1 }] }] }
variants:
  - name: fixed-with-lost-sandbox
    description: With the fix, a new sandbox must still run its init containers.
    kubelet: { switches: { init-skip-if-main-running: on } }
    steps: [*apply, { at: 5s, stopSandbox: web }]
    expect:
      result: { pods: [{ name: web, sandboxes: 2, containers: [{ name: init, created: 2 }] }] }
