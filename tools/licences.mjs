import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './bootstrap.mjs';

const manifestIn = (...folder) => JSON.parse(readFileSync(join(root, ...folder, 'package.json'), 'utf8'));

/** The development dependencies that shipped code imports, and theirs: what ends up inside dist/. */
function bundledPackages() {
  const sources = ['apps', 'libs']
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((file) => join(root, folder, file)))
    .filter((file) => /\.tsx?$/.test(file) && !/\.test\.tsx?$|[/\\]testing[/\\]/.test(file.slice(root.length)))
    .map((file) => readFileSync(file, 'utf8'))
    .join('\n');
  const isImported = (name) => sources.includes(`from '${name}'`) || sources.includes(`from '${name}/`);
  const { devDependencies, peerDependencies = {} } = manifestIn();
  const names = new Set(Object.keys(devDependencies).filter((name) => isImported(name) && !(name in peerDependencies)));
  for (const name of names) {
    for (const dependency of Object.keys(manifestIn('node_modules', name).dependencies ?? {})) names.add(dependency);
  }
  return [...names].sort();
}

/** A bundle is a copy, so each library's licence has to travel with it. */
export function thirdPartyLicences() {
  const sections = bundledPackages().map((name) => {
    const folder = join(root, 'node_modules', name);
    const { version, license } = manifestIn('node_modules', name);
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    const text = file === undefined ? '' : readFileSync(join(folder, file), 'utf8').trim();
    return `== ${name} ${version} (${license})\n\n${text}\n`;
  });
  return ['These libraries are bundled into the files in this folder.\n', ...sections].join('\n');
}
