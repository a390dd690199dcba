import { z } from 'zod';
import type { HttpResponse } from '../../../platform/transport.ts';
import { empty, json, neutronError, type SignedCall } from '../http.ts';
import type { SubPort } from '../model.ts';
import type { CloudState } from '../state.ts';
import { parseOrNeutronError } from '../validation.ts';
import { checkQuota, PORTS, TRUNKS, visible } from './collections.ts';

const SubPorts = z.array(
  z.strictObject({
    port_id: z.guid(),
    segmentation_type: z.literal('vlan'),
    segmentation_id: z.number().int().min(1).max(4094),
  }),
);
const NewTrunk = z.object({
  trunk: z.strictObject({
    port_id: z.guid(),
    name: z.string().max(255).default(''),
    description: z.string().max(255).optional(),
    admin_state_up: z.boolean().default(true),
    sub_ports: SubPorts.default([]),
  }),
});
const MoreSubPorts = z.object({ sub_ports: SubPorts });
const FewerSubPorts = z.object({ sub_ports: z.array(z.object({ port_id: z.guid() })) });

function isTrunked(cloud: CloudState, portId: string): boolean {
  return cloud.trunks.under(`port_id=${portId}`).size + cloud.trunks.under(`sub_port=${portId}`).size > 0;
}

export function createTrunk(call: SignedCall): HttpResponse {
  const { cloud, project } = call;
  const order = parseOrNeutronError(NewTrunk, call.body).trunk;
  checkQuota(call, TRUNKS);
  const parent = visible(call, PORTS, order.port_id);
  if (parent.device_id || isTrunked(cloud, parent.id)) {
    const message = `Port ${parent.id} is currently in use and is not eligible for use as a parent port.`;
    throw neutronError(409, 'ParentPortInUse', message);
  }
  checkSubPorts(call, order.sub_ports);
  const trunk = { ...order, ...cloud.newNeutronResource(project.id, order), status: 'DOWN', revision_number: 0 };
  return json(201, { trunk: cloud.trunks.add(trunk) });
}

function checkSubPorts(call: SignedCall, subPorts: SubPort[]): void {
  for (const { port_id } of subPorts) {
    if (visible(call, PORTS, port_id).device_id || isTrunked(call.cloud, port_id)) {
      throw neutronError(409, 'TrunkPortInUse', `Port ${port_id} is in use by another trunk.`);
    }
  }
}

export function addSubPorts(call: SignedCall, id: string): HttpResponse {
  const trunk = visible(call, TRUNKS, id);
  const { sub_ports } = parseOrNeutronError(MoreSubPorts, call.body);
  checkSubPorts(call, sub_ports);
  call.cloud.revise(call.cloud.trunks, trunk, { sub_ports: [...trunk.sub_ports, ...sub_ports] });
  return json(200, trunk);
}

export function removeSubPorts(call: SignedCall, id: string): HttpResponse {
  const trunk = visible(call, TRUNKS, id);
  const leaving = parseOrNeutronError(FewerSubPorts, call.body).sub_ports.map(({ port_id }) => port_id);
  const stranger = leaving.find((portId) => !trunk.sub_ports.some(({ port_id }) => port_id === portId));
  if (stranger) throw neutronError(404, 'SubPortNotFound', `SubPort for port ${stranger} not found in trunk ${id}.`);
  const sub_ports = trunk.sub_ports.filter(({ port_id }) => !leaving.includes(port_id));
  call.cloud.revise(call.cloud.trunks, trunk, { sub_ports });
  return json(200, trunk);
}

export function deleteTrunk(call: SignedCall, id: string): HttpResponse {
  const trunk = visible(call, TRUNKS, id);
  if (call.cloud.ports.get(trunk.port_id)?.device_id) {
    throw neutronError(409, 'TrunkInUse', `Trunk ${id} is currently in use.`);
  }
  call.cloud.trunks.remove(trunk);
  return empty(204);
}
