import { expect, test } from 'vitest';
import { succeeded } from './session.ts';
import { expectFault, idsOf, MISSING, type Tenant, unique } from './tenant.ts';

export function volumeCases(t: Tenant) {
  const device = (uuid: string, boot_index: number, delete_on_termination: boolean) => ({
    source_type: 'volume',
    destination_type: 'volume',
    uuid,
    boot_index,
    delete_on_termination,
  });
  const onVolumes = (...block_device_mapping_v2: object[]) => ({ imageRef: '', block_device_mapping_v2 });
  const limits = async () => succeeded(await t.cinder.get('/limits')).limits.absolute;

  test('a volume is of no use while it is being made or deleted', async () => {
    const metadata = { lab_delay: '4', lab_delete_delay: '2' };
    const asked = await t.askForVolume({ imageRef: t.imageId, metadata });
    expect(asked).toMatchObject({ status: 202, body: { volume: { status: 'creating', bootable: 'false' } } });
    const { id } = asked.body.volume;
    const path = `/volumes/${id}`;
    expectFault(await t.askForServer(onVolumes(device(id, 0, true))), 400, `Block Device ${id} is not bootable.`);
    await t.cloud.pass(1000);
    expectFault(await t.cinder.delete(path), 400, 'Volume status must be available or error');
    expect(await t.volumeIn('available', id)).toMatchObject({ bootable: 'true', availability_zone: 'nova', metadata });
    expect((await t.cinder.delete(path)).status).toBe(202);
    expect((await t.cinder.get(path)).body.volume.status).toBe('deleting');
    expect((await t.cinder.delete(path)).status).toBe(400);
    await t.volumeGone(id);
  });

  test('a volume that failed can be deleted', async () => {
    const { id } = succeeded(await t.askForVolume({ metadata: { lab_fail: 'yes' } })).volume;
    await t.volumeIn('error', id);
    expect((await t.cinder.delete(`/volumes/${id}`)).status).toBe(202);
    await t.volumeGone(id);
  });

  test('volumes are found by name or metadata, but not by description', async () => {
    const [name, mark] = [unique('volume'), unique('mark')];
    const [marked, other] = [
      await t.newVolume({ name, metadata: { 'a/b': mark } }),
      await t.newVolume({ name: `${name}0` }),
    ];
    const found = async (query: string) => idsOf(succeeded(await t.cinder.get(`/volumes/detail?${query}`)).volumes);
    expect(await found(`name=${name}`)).toEqual([marked.id]);
    expect(await found(`metadata=${encodeURIComponent(JSON.stringify({ 'a/b': mark }))}`)).toEqual([marked.id]);
    for (const ignored of ['description=none', 'metadata=%7B%7D']) {
      expect(await found(ignored)).toEqual(expect.arrayContaining([marked.id, other.id]));
    }
  });

  test('each refusal of a volume names its cause', async () => {
    expectFault(await t.askForVolume({ volume_type: 'gold' }), 404, 'Volume type with name gold could not be found.');
    expectFault(await t.askForVolume({ availability_zone: 'az1' }), 400, "Availability zone 'az1' is invalid.");
    expectFault(await t.askForVolume({ imageRef: MISSING }), 400, 'Invalid image identifier or unable to access');
    expectFault(await t.askForVolume({ size: 0 }), 400, 'Invalid input for field/attribute size.');
    expectFault(await t.askForServer(onVolumes(device(MISSING, 0, true))), 400, `failed to get volume ${MISSING}.`);
    await t.withQuotas({ volumes: (await limits()).totalVolumesUsed }, async () =>
      expectFault(await t.askForVolume(), 413, 'VolumeLimitExceeded: '),
    );
    const gigabytes = (await limits()).totalGigabytesUsed;
    await t.withQuotas({ gigabytes }, async () => {
      expectFault(await t.askForVolume(), 413, 'VolumeSizeExceedsAvailableQuota: ');
      expect((await limits()).maxTotalVolumeGigabytes).toBe(gigabytes);
    });
    expect((await t.cinder.get('/types')).body.volume_types).toMatchObject([{ name: '__DEFAULT__' }]);
  });

  test('a volume that Nova cannot make for lack of quota fails the build, not the request', async () => {
    const root = { ...device(t.imageId, 0, true), source_type: 'image', volume_size: 1 };
    await t.withQuotas({ volumes: (await limits()).totalVolumesUsed }, async () => {
      const server = await t.built(await t.boot(onVolumes(root)));
      expect(server).toMatchObject({
        status: 'ERROR',
        fault: { message: expect.stringContaining('VolumeLimitExceeded') },
      });
    });
  });

  test('a volume serves one boot, and goes with its server only if asked to', async () => {
    const [root, data] = [await t.newVolume({ imageRef: t.imageId }), await t.newVolume()];
    const fields = onVolumes(device(root.id, 0, true), device(data.id, -1, false));
    const id = await t.boot(fields);
    expectFault(await t.askForServer(fields), 400, 'Invalid volume');
    expect((await t.cinder.delete(`/volumes/${root.id}`)).status).toBe(400);
    const server = await t.built(id);
    expect(server).toMatchObject({ status: 'ACTIVE', image: '' });
    expect(idsOf(server['os-extended-volumes:volumes_attached']).sort()).toEqual([root.id, data.id].sort());
    expect((await t.volumeIn('in-use', root.id)).attachments).toMatchObject([{ server_id: id }]);
    await t.destroy(id);
    await t.volumeGone(root.id);
    expect((await t.volumeIn('available', data.id)).attachments).toEqual([]);
  });

  test('a failed build takes its root volume along at once', async () => {
    const root = await t.newVolume({ imageRef: t.imageId });
    const id = await t.boot({ ...onVolumes(device(root.id, 0, true)), metadata: { lab_fail: 'yes' } });
    expect((await t.built(id)).status).toBe('ERROR');
    await t.volumeGone(root.id);
  });
}
