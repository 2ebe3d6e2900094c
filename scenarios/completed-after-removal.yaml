version: 1
name: completed-after-removal
description: The running container of an OnFailure pod is removed behind the kubelet's back. An earlier instance's clean exit is taken for the latest, so the pod is Completed and never restarts.
references:
  # No report of it was found. This is its mirror image: a removed container that had succeeded runs again.
  - https://github.com/kubernetes/kubernetes/issues/51142
kubelet: { release: 1.34.3 }
steps:
  - &apply
    at: 0s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: job, uid: fixed }
      spec:
        restartPolicy: OnFailure
        containers: [{ name: app, image: 'job:1' }]
  - after: { on: cri.call.StartContainer, match: { container: app }, wait: 2s }
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: job, uid: fixed }
      spec:
        restartPolicy: OnFailure
        containers: [{ name: app, image: 'job:2' }]
  - { after: { on: cri.call.StartContainer, match: { attempt: 1 }, wait: 3s }, removeContainer: job/app }
duration: 42s
invariants: [converges]
expect:
  violated: [converges]
  result: { pods: [{ name: job, phase: Succeeded, containers: [{ name: app, created: 2, running: 0 }] }] }
control:
  description: The earlier instance failed, so the container is started again.
  workloads:
    app: [{ runs: 1s, exitCode: 1 }, { runs: forever }]
  steps:
    - *apply
    - { after: { on: cri.call.StartContainer, match: { attempt: 1 }, wait: 3s }, removeContainer: job/app }
