version: 1
name: slow-deletion
description: Events that arrive during a sync are older than its end, so the worker waits for the 5 s stamp at every step.
references:
  - https://github.com/kubernetes/kubernetes/issues/124704
  - https://github.com/kubernetes/kubernetes/pull/127954
kubelet: { release: 1.34.3, pleg: evented }
steps:
  - at: 0s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: { name: web }
      spec:
        containers: [{ name: app, image: 'web:1' }]
  - { after: { on: cri.call.StartContainer, match: { container: app }, wait: 3s }, delete: web }
duration: 21s
invariants: [prompt-sync, prompt-deletion]
expect:
  violated: [prompt-sync, prompt-deletion]
  result: { pods: [{ name: web, deletionMs: { min: 5000 } }] }
control:
  kubelet: { pleg: generic }
fixes:
  - name: global-stamp-period
    description: Vouch for the cache every second.
    references: [https://github.com/kubernetes/kubernetes/pull/127954]
    merged: never
    kubelet: { switches: { global-stamp-period: 1s } }
  - name: cache-read-refresh
    description: Have the PLEG refresh the pod after each sync that acted, and never wait.
    references: [https://github.com/kubernetes/kubernetes/pull/124953]
    merged: never
    kubelet: { switches: { cache-read: refresh } }
  - name: cache-read-immediate
    description: While the stream is in use, read the cache without waiting.
    references: [https://github.com/kubernetes/kubernetes/pull/129355]
    merged: never
    kubelet: { switches: { cache-read: immediate } }
  - name: event-handling
    description: Only the generic PLEG writes the cache; an event merely asks it to relist.
    references:
      [https://github.com/kubernetes/kubernetes/pull/137362, https://github.com/kubernetes/kubernetes/pull/139262]
    merged: 1.37.0
    kubelet: { switches: { event-handling: relist, on-demand-relist: on } }
