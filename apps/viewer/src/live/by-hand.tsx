import { shortPodName } from '@podrace/protocol';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { LiveLab, Readings } from './live-lab';
import { useAction } from './use-action';

const MAX_PODS_LISTED = 250;
const EXAMPLE_POD = `apiVersion: v1
kind: Pod
metadata: { name: web }
spec:
  containers:
    - { name: app, image: 'web:1' }
`;

interface Props {
  lab: LiveLab;
  readings: Readings;
}

export function Pods({ lab, readings: { pods } }: Props): JSX.Element {
  const { act, said } = useAction(lab);
  const [manifest, setManifest] = useState(EXAMPLE_POD);
  return (
    <section class="card by-hand" aria-label="Pods">
      <h3>Pods</h3>
      <ul>
        {pods.length === 0 && <li class="muted">None yet.</li>}
        {pods.slice(0, MAX_PODS_LISTED).map(({ namespace, name, status, containers }) => {
          const key = `${namespace}/${name}`;
          return (
            <li key={key}>
              <b>{shortPodName(key)}</b> <span>{status ?? 'no status'}</span>
              <span class="muted">
                {containers.map((one) => `${one.name}: ${one.created} created, ${one.running} running`).join('; ')}
              </span>
              <button
                class="last"
                aria-label={`Delete ${shortPodName(key)}`}
                onClick={() => act(() => lab.client.json('DELETE', `pods/${encodeURIComponent(key)}`))}
              >
                Delete
              </button>
            </li>
          );
        })}
        {pods.length > MAX_PODS_LISTED && <li class="muted">and {pods.length - MAX_PODS_LISTED} more</li>}
      </ul>
      <div class="entry">
        <textarea
          aria-label="Manifest"
          rows={7}
          spellcheck={false}
          value={manifest}
          onInput={({ currentTarget }) => setManifest(currentTarget.value)}
        />
        <button onClick={() => act(() => lab.client.json('POST', 'pods', manifest))}>Apply</button>
      </div>
      {said}
    </section>
  );
}

export function Faults({ lab, readings: { faults } }: Props): JSX.Element {
  const { act, said } = useAction(lab);
  const [fault, setFault] = useState('{ on: cri.event, match: { type: stopped }, drop: true }');
  return (
    <section class="card by-hand" aria-label="Faults">
      <h3>Faults</h3>
      <ul>
        {faults.length === 0 && <li class="muted">None. Drag a hop's delay, or write one here.</li>}
        {faults.map(({ id, text, fired, realistic }) => (
          <li key={id}>
            <code>{text}</code> <span class="muted">{`fired ${fired}${realistic ? '' : ', lab-only'}`}</span>
            <button
              class="last"
              aria-label={`Remove fault ${id}`}
              onClick={() => act(() => lab.client.json('DELETE', `faults/${encodeURIComponent(id)}`))}
            >
              Remove
            </button>
          </li>
        ))}
      </ul>
      <div class="entry">
        <textarea
          aria-label="Fault"
          rows={2}
          spellcheck={false}
          value={fault}
          onInput={({ currentTarget }) => setFault(currentTarget.value)}
        />
        <button onClick={() => act(() => lab.client.json('POST', 'faults', fault))}>Add</button>
      </div>
      {said}
    </section>
  );
}
