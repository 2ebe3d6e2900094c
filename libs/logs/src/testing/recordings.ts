import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

/*
 * Logs of real kubelets, made with `podrace run --engine kubelet --kubelet-logs` and cut down to the lifecycle lines.
 * The healthy pod has two init containers and two regular ones; one crashes, the kubelet restarts, and the pod is edited.
 */
export const recordingPath = (name: string) => join(__dirname, 'recordings', `${name}.log.gz`);
export const recording = (name: string) => gunzipSync(readFileSync(recordingPath(name))).toString();
