version: 1
name: static-pod-same-uid
description: A static pod that is restored while it terminates has the UID of a worker that is finishing, and never returns.
references:
  - https://github.com/kubernetes/kubernetes/issues/104648
  - https://github.com/kubernetes/kubernetes/pull/104847
kubelet: { release: 1.22.0 }
workloads:
  app: { stopsIn: 3s }
steps:
  - at: 0s
    apply: &web
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        containers: [{ name: app, image: 'web:1' }]
  - { at: 3s, delete: web }
  - { at: 4s, apply: *web }
duration: 42s
invariants: [converges]
expect:
  violated: [converges]
  result: { pods: [{ name: web, lives: 2, containers: [{ name: app, created: 1, running: 0 }] }] }
control:
  description: It is restored after housekeeping has forgotten the worker.
  steps: [{ at: 0s, apply: *web }, { at: 3s, delete: web }, { at: 14s, apply: *web }]
  duration: 20s
fixes:
  - name: same-uid-restart
    description: Note the request, and have housekeeping start the pod again.
    references: [https://github.com/kubernetes/kubernetes/pull/104847]
    merged: 1.22.3
    kubelet: { switches: { same-uid-restart: on } }
    duration: 20s
    expect:
      result: { pods: [{ name: web, status: Running, containers: [{ name: app, created: 2, running: 1 }] }] }
