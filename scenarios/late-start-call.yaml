version: 1
name: late-start-call
description: StartContainer times out and the kubelet starts another instance. Then the first call lands, and nothing stops either.
references:
  - https://github.com/kubernetes/kubernetes/issues/139670
kubelet:
  release: 1.34.3
  config: { runtimeRequestTimeout: 3s } # The default is 2m.
steps:
  - at: 0s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        containers: [{ name: app, image: 'web:1' }]
faults:
  - { on: cri.call.StartContainer, match: { container: app }, nth: 1, delay: 8s, outliveCaller: true }
duration: 12s
invariants: [single-instance]
expect:
  violated: [single-instance]
  result: { pods: [{ name: web, status: Running, containers: [{ name: app, created: 2, running: 2 }] }] }
variants:
  - name: call-is-cancelled
    description: A runtime that honours the cancellation starts nothing late.
    faults:
      - { on: cri.call.StartContainer, match: { container: app }, nth: 1, delay: 8s }
    expect:
      result: { pods: [{ name: web, containers: [{ name: app, created: 2, running: 1 }] }] }
