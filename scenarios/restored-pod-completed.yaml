version: 1
name: restored-pod-completed
description: A static pod that never restarts is removed, collected as garbage, and put back. No event took its dead container out of the cache, so it is taken to have run already.
references:
  # No report of it was found. These question what restartPolicy Never should mean for a static pod.
  - https://github.com/kubernetes/kubernetes/issues/130288
  - https://github.com/kubernetes/kubernetes/issues/116483
kubelet: { release: 1.34.3, pleg: evented }
steps:
  - at: 0s
    apply: &pod
      apiVersion: v1
      kind: Pod
      metadata: { name: job }
      spec:
        restartPolicy: Never
        containers: [{ name: app, image: 'job:1' }]
  - { after: { on: cri.call.StartContainer, wait: 1s }, delete: job }
  - { after: { on: cri.call.RemovePodSandbox, wait: 1s }, apply: *pod }
duration: 95s
invariants: [converges]
expect:
  violated: [converges]
  result: { pods: [{ name: job, phase: Succeeded, lives: 2, containers: [{ name: app, created: 1, running: 0 }] }] }
control:
  kubelet: { pleg: generic }
fixes:
  - name: event-handling
    references:
      [https://github.com/kubernetes/kubernetes/pull/137362, https://github.com/kubernetes/kubernetes/pull/139262]
    merged: 1.37.0
    kubelet: { switches: { event-handling: relist, on-demand-relist: on } }
