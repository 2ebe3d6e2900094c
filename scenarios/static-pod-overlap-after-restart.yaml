version: 1
name: static-pod-overlap-after-restart
description: The kubelet restarts while an edited static pod waits for its predecessor. It forgets who holds the name, and starts the new version beside the old.
references:
  # Both report the two versions together after a restart. There the old one is never stopped; here it is, late.
  - https://github.com/kubernetes/kubernetes/issues/23186
  - https://github.com/kubernetes/kubernetes/issues/112814
kubelet: { release: 1.34.3 }
workloads:
  app: { stopsIn: 20s }
steps:
  - &apply
    at: 0s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        containers: [{ name: app, image: 'web:1' }]
  - &edit
    after: { on: cri.call.StartContainer, match: { container: app }, wait: 2s }
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        containers: [{ name: app, image: 'web:2' }]
  - { after: { on: cri.call.StopContainer, match: { container: app }, phase: request }, restart: kubelet }
duration: 30s
invariants: [static-exclusive]
expect:
  violated: [static-exclusive]
  result: { pods: [{ name: web, lives: 2, containers: [{ name: app, created: 2, running: 1 }] }] }
control:
  steps: [*apply, *edit]
