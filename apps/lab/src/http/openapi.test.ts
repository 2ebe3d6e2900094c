import { RequestMethod } from '@nestjs/common';
import { parseFault, parseHandStep, parseManifests, parseScenario } from '@podrace/scenario';
import { OPENAPI } from './openapi';
import { CONTROLLERS } from './server';

test('the document has every route, and no other', () => {
  const served = CONTROLLERS.flatMap((controller) =>
    Object.getOwnPropertyNames(controller.prototype).flatMap((name) => {
      const handler = controller.prototype[name];
      const method = Reflect.getMetadata('method', handler);
      const parts = [controller, handler].map((target) => Reflect.getMetadata('path', target));
      const path = parts.filter((part) => part !== '/').join('/');
      return method === undefined ? [] : `${RequestMethod[method].toLowerCase()} /${path.replace(/:(\w+)/g, '{$1}')}`;
    }),
  );
  const documented = Object.entries(OPENAPI.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method} ${path}`),
  );
  expect(documented.sort()).toEqual(served.sort());
});

test.each([
  ['/pods', (text: string) => parseManifests(text, 'example')],
  ['/steps', parseHandStep],
  ['/faults', parseFault],
  ['/scenarios/run', (text: string) => parseScenario(text, { name: 'example' })],
])('the example for %s is one that the lab takes', (path, parse) => {
  const { example } = OPENAPI.paths[path]['post']['requestBody'].content['application/json'];
  expect(() => parse(JSON.stringify(example))).not.toThrow();
});
