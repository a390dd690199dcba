import * as z from 'zod';
import type { Json } from '../text/json.ts';
import { plain } from '../text/plain.ts';
import { Zones } from './compute.ts';
import type { Volume } from './resources.ts';
import type { Call, Missing, Query, Session } from './session.ts';
import { readStamp } from './stamp.ts';

export const STAMP_METADATA_KEY = 'machineq';

const CinderVolume = z.object({
  id: z.string().max(64),
  name: z.string().nullish(),
  description: z.string().nullish(),
  status: z.string(),
  created_at: z.string().nullish(),
  metadata: z.record(z.string(), z.string()).nullish(),
  attachments: z.array(z.object({ server_id: z.string().nullish() })).default([]),
});
const OneVolume = z.object({ volume: CinderVolume });
const NO_VOLUME: Missing = { type: 'itemNotFound' };
const VolumeType = z.object({ id: z.string(), name: z.string() });
export type VolumeType = z.infer<typeof VolumeType>;

/** Cinder. */
export class Storage {
  private readonly session: Session;

  constructor(session: Session) {
    this.session = session;
  }

  async volumes(query: Query): Promise<Volume[]> {
    const volumes = await this.session.list(
      { ...this.call('list volumes', 'volumes', 'detail'), query },
      'volumes',
      CinderVolume,
    );
    return volumes.map(toVolume);
  }

  async volume(id: string): Promise<Volume | undefined> {
    const answer = await this.session.look(this.call('read a volume', 'volumes', id), OneVolume, NO_VOLUME);
    return answer.kind === 'found' ? toVolume(answer.value.volume) : undefined;
  }

  async createVolume(volume: Json): Promise<Volume> {
    const call: Call = { ...this.call('create a volume', 'volumes'), method: 'POST', body: { volume } };
    return toVolume((await this.session.ask(call, OneVolume)).volume);
  }

  deleteVolume({ id }: Volume): Promise<void> {
    return this.session.remove(this.call(`delete volume ${id}`, 'volumes', id), NO_VOLUME);
  }

  types(): Promise<VolumeType[]> {
    return this.session.list(this.call('list volume types', 'types'), 'volume_types', VolumeType);
  }

  async zones(): Promise<z.infer<typeof Zones>['availabilityZoneInfo']> {
    return (await this.session.ask(this.call('list zones', 'os-availability-zone'), Zones)).availabilityZoneInfo;
  }

  private call(doing: string, ...path: string[]): Call {
    return { service: 'Cinder', doing, path };
  }
}

function toVolume({
  id,
  name,
  description,
  status,
  metadata,
  attachments,
  created_at,
}: z.infer<typeof CinderVolume>): Volume {
  return {
    kind: 'volume',
    id,
    name: name ?? '',
    description: description ?? '',
    tags: [],
    stamp: readStamp(metadata?.[STAMP_METADATA_KEY]),
    created: created_at ?? undefined,
    status: plain(status, 40),
    serverIds: attachments.flatMap(({ server_id }) => server_id ?? []),
  };
}
