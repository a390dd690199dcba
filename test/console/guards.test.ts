import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { packageRoot } from '../../shared/platform/package-root.ts';
import { NS, World } from '../support/world.ts';
import { openConsole } from './support.ts';

function idle(options = {}) {
  const world = new World({ start: false });
  return { world, ui: openConsole(world, { namespace: NS, ...options }) };
}

test.each([
  ['no token', { authorization: '' }, 401],
  ['another token', { authorization: 'Bearer another' }, 401],
  ['a name that was pointed at loopback', { host: 'localhost.example.com:7780' }, 403],
  ['a page on another port', { 'sec-fetch-site': 'same-site' }, 403],
  ['a page elsewhere, in a browser that says only its origin', { origin: 'https://example.com' }, 403],
])('%s is refused before the cluster is called', async (_, headers, status) => {
  const { world, ui } = idle();
  expect((await ui.send('/api/overview', { headers })).status).toBe(status);
  expect((await ui.send('/api/freeze', { method: 'POST', body: '{}', headers })).status).toBe(status);
  expect(world.network.calls).toEqual([]);
});

test("the console's own page gets in through a tunnel", async () => {
  const headers = { host: '127.0.0.1:9000', origin: 'http://127.0.0.1:9000', 'sec-fetch-site': 'same-origin' };
  expect((await idle().ui.send('/api/session', { headers })).body).toMatchObject({ user: 'machineq', namespace: NS });
});

test("every view's address gives the page, and every answer has the policy", async () => {
  const { ui } = idle();
  const { send } = ui.as('');
  const answers = [await send('/machines/a/b'), await send('/app.js'), await send('/api/session')];
  expect(answers.map(({ body }) => body.code ?? body)).toEqual(['the page', 'the script', 'link']);
  for (const { headers } of answers) {
    expect(headers.get('content-security-policy')).toMatch(
      /default-src 'none'.*frame-ancestors 'none'.*script-src 'self';/,
    );
    expect([headers.get('referrer-policy'), headers.get('cache-control')]).toEqual(['no-referrer', 'no-store']);
  }
});

test('a read-only console refuses every action', async () => {
  const { ui } = idle({ readOnly: true });
  for (const verb of ['redrive', 'discard', 'prune', 'freeze', 'unfreeze'])
    expect(await ui.post(verb, {})).toMatchObject({ status: 403, body: { error: 'This console is read-only.' } });
});

test.each([
  ['machines?sort=colour', undefined, 400, 'sort'],
  ['machines/Not_One/a', undefined, 400, 'not the name of a namespace'],
  [`machines/${NS}/absent`, undefined, 404, 'No Machine "absent"'],
  ['machines/other/a', undefined, 404, `only namespace ${NS}`],
  ['runbook/Absent', undefined, 404, 'no entry "Absent"'],
  ['freeze', undefined, 404, 'no such address'],
  ['freeze', '{', 400, 'cannot be read'],
  ['freeze', '{"for":"2"}', 400, 'with its unit'],
  ['freeze', '{"namspace":"a"}', 400, 'namspace'],
  ['redrive', '{"targets":["absent"]}', 400, 'is called "absent"'],
  ['redrive', ' '.repeat(256 * 1024 + 1), 413, '256 KiB'],
])('bad request %# to %s is told why', async (path, body, status, words) => {
  const answer = await idle().ui.send(`/api/${path}`, { method: body ? 'POST' : 'GET', body });
  expect(answer).toMatchObject({ status, body: { error: expect.stringContaining(words) } });
});

test('the Lambda functions import nothing of the console', async () => {
  const { metafile } = await build({
    ...{ absWorkingDir: packageRoot(), entryPoints: ['functions/lambda/index.ts'], packages: 'external' },
    ...{ bundle: true, platform: 'node', format: 'esm', write: false, metafile: true },
  });
  const imported = Object.values(metafile.inputs).flatMap(({ imports }) => imports.map(({ path }) => path));
  expect(imported).toContain('functions/poll/problems.ts');
  expect(imported.filter((path) => /^cli\/|operations\/views|hono|preact/.test(path))).toEqual([]);
});
