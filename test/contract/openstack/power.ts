import { expect, test } from 'vitest';
import type { Json } from './session.ts';
import { expectFault, MISSING, type Tenant } from './tenant.ts';

export function powerCases(t: Tenant) {
  async function running() {
    const { id } = await t.built(await t.boot({ networks: [{ port: (await t.newPort()).id }] }));
    const path = `/servers/${id}`;
    return {
      id,
      act: (body: object) => t.nova.post(`${path}/action`, body),
      latest: async (): Promise<Json> => (await t.nova.get(`${path}/os-instance-actions`)).body.instanceActions[0],
      rests: (status: string) =>
        t.until(
          () => t.nova.get(path),
          ({ body }) => body.server.status === status && !body.server['OS-EXT-STS:task_state'],
        ),
    };
  }

  test("Nova's own stop names nobody, a person's names them, and only a stopped server starts", async () => {
    const { id, act, latest, rests } = await running();
    expectFault(await act({ 'os-start': null }), 409, `Cannot 'start' instance ${id} while it is in vm_state active`);
    await t.cloud.powerOffGuest(id);
    await rests('SHUTOFF');
    expect(await latest()).toMatchObject({ action: 'stop', project_id: null, user_id: null, message: null });
    expect((await act({ 'os-start': null })).status).toBe(202);
    await rests('ACTIVE');
    expect((await act({ 'os-stop': null })).status).toBe(202);
    await rests('SHUTOFF');
    const named = { project_id: expect.any(String), user_id: expect.any(String) };
    expect(await latest()).toMatchObject({ action: 'stop', ...named, start_time: expect.stringMatching(/T[\d:.]+$/) });
    await t.destroy(id);
  });

  test('only a hard reboot takes a server out of ERROR, and it is listed as soon as it is accepted', async () => {
    const { id, act, latest, rests } = await running();
    await t.cloud.putInError(id);
    expectFault(await act({ reboot: { type: 'SOFT' } }), 409, 'while it is in vm_state error');
    expect((await act({ reboot: { type: 'HARD' } })).status).toBe(202);
    expect(await latest()).toMatchObject({ action: 'reboot', request_id: expect.stringMatching(/^req-/) });
    await rests('ACTIVE');
    await t.destroy(id);
  });

  test('a console log is cut to its last lines, and loses its control characters', async () => {
    const { id, act } = await running();
    await t.cloud.setConsoleLog(id, 'one\ntwo\n\x1b[0;32mthree\tfour');
    expect((await act({ 'os-getConsoleOutput': { length: 2 } })).body).toEqual({ output: 'two\n[0;32mthree\tfour' });
    expect((await t.nova.post(`/servers/${MISSING}/action`, { 'os-getConsoleOutput': {} })).status).toBe(404);
    await t.destroy(id);
  });
}
