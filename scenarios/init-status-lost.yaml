version: 1
name: init-status-lost
description: A restarted kubelet has no earlier status for a static pod, so a removed init container looks as if it never ran.
references:
  - https://github.com/kubernetes/kubernetes/issues/108537
  - https://github.com/kubernetes/kubernetes/pull/131317
kubelet: { release: 1.34.3 }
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
  - &remove { after: { on: cri.call.StartContainer, match: { container: app }, wait: 2s }, removeContainer: web/init }
  - { after: { on: cri.call.StartContainer, match: { container: app }, wait: 3s }, restart: kubelet }
duration: 42s
invariants: [converges]
expect:
  violated: [converges]
  result: { pods: [{ name: web, phase: Pending, status: 'Init:0/1', containers: [{ name: app, running: 1 }] }] }
control:
  steps: [*apply, *remove]
fixes:
  - name: init-status-inferred
    description: Report a missing init container as Completed once a regular one exists.
    references: [https://github.com/kubernetes/kubernetes/pull/131317]
    merged: 1.36.0
    kubelet: { switches: { init-status-inferred: on } }
    expect:
      result: { pods: [{ name: web, phase: Running, status: Running }] }
