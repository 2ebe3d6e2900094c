import { refusalOf } from './guard';

const TOKEN = 'a-token-of-some-length';
const statusOf = (headers: object, method = 'GET', path = '/pods') => {
  const all = { host: '127.0.0.1:7070', authorization: `Bearer ${TOKEN}`, ...headers };
  return refusalOf({ method, path, headers: all }, TOKEN, ['lab'])?.status;
};

test.each([
  [{}, undefined],
  [{ host: 'LOCALHOST:1' }, undefined],
  [{ host: '[::1]:7070' }, undefined],
  [{ host: 'lab:7070' }, undefined],
  [{ origin: 'http://127.0.0.1:7070' }, undefined],
  [{ host: undefined }, 403],
  [{ host: 'localhost.example.com' }, 403],
  [{ host: 'example.com', origin: 'http://example.com' }, 403],
  [{ origin: 'http://127.0.0.1:7071' }, 403],
  [{ origin: 'null' }, 403],
  [{ authorization: undefined }, 401],
  [{ authorization: TOKEN }, 401],
  [{ authorization: `Bearer ${TOKEN.slice(0, -1)}` }, 401],
])('%j gets %s', (headers, status) => {
  expect(statusOf(headers)).toBe(status);
});

test('only reading a public path needs no token, and its host is still checked', () => {
  expect(statusOf({ authorization: undefined }, 'GET', '/healthz')).toBeUndefined();
  expect(statusOf({ authorization: undefined }, 'POST', '/healthz')).toBe(401);
  expect(statusOf({ authorization: undefined }, 'GET', '/healthz/../pods')).toBe(401);
  expect(statusOf({ host: 'example.com' }, 'GET', '/')).toBe(403);
});
