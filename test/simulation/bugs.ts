import { type Fallbacks, readFallbacks } from '../../shared/lifecycle/fallbacks.ts';
import type { MachineApi } from '../../shared/machines/machine-api.ts';
import type { HttpRequest, HttpResponse, Transport } from '../../shared/platform/transport.ts';
import type { Loose } from './dialects.ts';
import { RECORD } from './people.ts';
import type { SeedOptions } from './random.ts';
import type { Bug } from './stage.ts';

// The incidents, put back on purpose. Each changes only what the controller is given: its transport or its adapter.

type Send = Transport['send'];

function onTheWire(make: (send: Send) => Send): Bug {
  return ({ transport }) => ({
    transport: { stream: (request) => transport.stream(request), send: make((request) => transport.send(request)) },
  });
}

function inTheAdapter(change: (api: MachineApi) => MachineApi['read']): Bug {
  return ({ apis = [] }) => ({ apis: apis.map((api) => ({ ...api, read: change(api) })) });
}

/** Reads the Machine with its record changed, and with every sign of a past server hidden if the change says so. */
function misremembering(change: (record: Loose, machine: Loose) => Loose | undefined): Bug {
  return inTheAdapter((api) => (object, related) => {
    const reading = api.read(object, related);
    const { stored } = reading.machine;
    const record =
      stored.kind === 'read' &&
      change({ ...stored.record, provisionedAt: undefined, joined: undefined }, reading.machine);
    if (!record) return reading;
    const amnesia = { providerId: undefined, providerServerId: undefined, hasAddresses: false, nodeName: undefined };
    return {
      ...reading,
      machine: { ...reading.machine, ...amnesia, remoteNodes: () => [], stored: { kind: 'read', record } },
    };
  });
}

const readsAServer = ({ method, url }: HttpRequest) => method === 'GET' && /\/servers\/[0-9a-f-]{36}$/.test(url);
const answer = (status: number, body: object): HttpResponse => ({ status, headers: {}, body: JSON.stringify(body) });

/** It takes one lost answer at one call, so the single faults find it sooner than chance does. */
export const rollBack = onTheWire((send) => {
  let lastRead: HttpRequest | undefined;
  return async (request) => {
    if (readsAServer(request)) lastRead = request;
    return send(request).catch(async (error) => {
      if (lastRead && request.body?.includes('providerID')) await send({ ...lastRead, method: 'DELETE' });
      throw error;
    });
  };
});

/** Edits the body of each successful answer to such a request. */
function misreading(
  method: HttpRequest['method'],
  url: RegExp,
  change: (body: Loose, request: HttpRequest) => unknown,
): Bug {
  return onTheWire((send) => async (request) => {
    const response = await send(request);
    if (request.method !== method || !url.test(request.url) || response.status !== 200) return response;
    const body = JSON.parse(response.body);
    change(body, request);
    return { ...response, body: JSON.stringify(body) };
  });
}

/** The check of a write's answer finds the record there, and the step goes on from the Machine as it really is. */
const blindToLostRecords: Bug = (options) => {
  const pretend = misreading('PATCH', /machines\/[^/]+$/, ({ metadata }, request) => {
    const record = JSON.parse(request.body!).metadata?.annotations?.[RECORD];
    if (record && !metadata.annotations?.[RECORD])
      metadata.annotations = { ...metadata.annotations, [RECORD]: record, pretended: '' };
  });
  const readTruly = inTheAdapter((api) => (object, related) => {
    const { pretended, ...annotations } = object.metadata.annotations ?? {};
    if (pretended === undefined) return api.read(object, related);
    delete annotations[RECORD];
    return { ...api.read({ ...object, metadata: { ...object.metadata, annotations } }, related), object };
  });
  return { ...pretend(options), ...readTruly(options) };
};

function withFallbacks(read: (annotations?: Record<string, string>) => Fallbacks): Bug {
  return inTheAdapter((api) => (object, related) => {
    const reading = api.read(object, related);
    return { ...reading, machine: { ...reading.machine, fallbacks: read(object.metadata.annotations) } };
  });
}

const IN_A_SHORTAGE: SeedOptions = { theme: 'shortages', mishaps: ['tokens expire'] };

/** `mishaps` are the ones that bring each out soonest. `from` skips seeds that show nothing. */
export const BUGS: Record<string, SeedOptions & { breaks: string; from?: number }> = {
  'an edited flavor rebuilds the server': {
    breaks: 'never destroy',
    mishaps: ['an edit'],
    bug: misremembering(
      (record, machine) =>
        record.server?.status === 'ACTIVE' &&
        record.server.flavor !== machine.flavorName && { ...record, attempt: { ...record.attempt, stage: 'clearing' } },
    ),
  },
  'ERROR fails a Machine that has joined': {
    breaks: 'failed means hopeless',
    mishaps: ['a hiccup'],
    bug: misremembering((record, machine) => machine.nodeName && !machine.deleting && record),
  },
  '"not found" is an error while deleting': {
    breaks: 'everything settles',
    mishaps: ['a deletion'],
    bug: onTheWire((send) => async (request) => {
      const response = await send(request);
      return readsAServer(request) && response.status === 404
        ? answer(500, { computeFault: { message: 'Resource not found' } })
        : response;
    }),
  },
  'any error counts as "gone"': {
    breaks: 'deletion is honest',
    mishaps: ['a deletion', 'a cell is down'],
    bug: onTheWire((send) => async (request) => {
      const response = await send(request);
      return readsAServer(request) && response.status >= 500
        ? answer(404, { itemNotFound: { message: 'Instance x could not be found.' } })
        : response;
    }),
  },
  'a lost server is booted again': {
    breaks: 'no resurrection',
    mishaps: ['a server deleted by hand'],
    bug: misremembering(
      (record) =>
        (record.failure?.cause.code === 'ServerLost' || record.reborn) && {
          ...record,
          reborn: true,
          ...(record.failure && { failure: undefined, attempt: undefined, server: undefined, notBefore: 0 }),
        },
    ),
  },
  'ports are matched by name': {
    breaks: 'hands off',
    mishaps: ['a deletion'],
    bug: onTheWire((send) => {
      const descriptions = new Map<string, string>();
      return async (request) => {
        const response = await send(request);
        if (request.method !== 'GET' || !request.url.includes('/ports?') || response.status !== 200) return response;
        const { ports } = JSON.parse(response.body);
        for (const port of ports) if (port.description) descriptions.set(port.name, port.description);
        return answer(200, {
          ports: ports.map((port: Loose) => ({ ...port, description: descriptions.get(port.name) })),
        });
      };
    }),
  },
  'trouble is only logged': {
    breaks: 'never silent',
    mishaps: ['tokens expire'],
    from: 73,
    bug: inTheAdapter((api) => (object, related) => {
      const reading = api.read(object, related);
      const quiet = (record: Loose) =>
        record.waitingOn?.cause.code === 'QuotaExceeded' ? { ...record, waitingOn: undefined } : record;
      return { ...reading, statusChanges: (record, now) => reading.statusChanges(quiet(record), now) };
    }),
  },
  'a port whose description was edited is taken for gone': {
    breaks: 'deletion is honest',
    mishaps: ['tokens expire'],
    theme: 'edited-resource',
    bug: misreading('GET', /\/ports\?/, (body) => {
      body.ports = body.ports.filter(({ description }: Loose) => description.includes('[machineq'));
    }),
  },
  'successors are evicted for ever': {
    breaks: 'everything settles',
    mishaps: ['tokens expire'],
    theme: 'drains',
    bug: inTheAdapter((api) => (object, related) => {
      const reading: Loose = api.read(object, related);
      const { record } = reading.machine.stored;
      if (!record?.drain) return reading;
      const stored = { kind: 'read', record: { ...record, drain: { ...record.drain, pods: undefined } } };
      return { ...reading, machine: { ...reading.machine, stored } };
    }),
  },
  'a stripped record is written for ever': {
    breaks: 'writes stay bounded',
    mishaps: ['tokens expire'],
    theme: 'webhooks',
    bug: blindToLostRecords,
  },
  'a freeze is not read': {
    breaks: 'a freeze holds',
    mishaps: ['a freeze'],
    bug: misreading('GET', /leases\/machineq-controls/, ({ metadata }) => delete metadata.annotations),
  },
  'a freeze is ended early': {
    breaks: 'a freeze holds',
    mishaps: ['a freeze'],
    bug: misreading('GET', /leases\/machineq-controls/, ({ metadata: { annotations } }) => {
      for (const key of Object.keys(annotations ?? {}))
        annotations[key] = annotations[key].replace(/"until":\d+/, '"until":0');
    }),
  },
  'a displaced leader is not waited for': {
    breaks: 'one controller',
    mishaps: ['tokens expire'],
    theme: 'take-over',
    bug: misreading('GET', /leases\/.*-leader/, ({ metadata }) => delete metadata.annotations),
  },
  'a terminating pod counts as gone': {
    breaks: 'drained first',
    mishaps: ['tokens expire'],
    theme: 'drains',
    bug: misreading('GET', /\/pods\?/, (body) => {
      body.items = body.items.filter(({ metadata }: Loose) => !metadata.deletionTimestamp);
    }),
  },
  'a pod that its budget protects is deleted': {
    breaks: 'budgets hold',
    mishaps: ['tokens expire'],
    theme: 'drains',
    bug: onTheWire((send) => async (request) => {
      const response = await send(request);
      const url = request.url.replace('/eviction', '');
      return response.status === 429 && url !== request.url ? send({ ...request, method: 'DELETE', url }) : response;
    }),
  },
  'a control-plane Node is taken for a worker': {
    breaks: 'one at a time',
    mishaps: ['tokens expire'],
    theme: 'drains',
    bug: misreading('GET', /\/nodes\/[^/]+$/, ({ metadata }) => delete metadata.labels),
  },
  "a person's stop is taken for Nova's": {
    breaks: "no start after a person's stop",
    mishaps: ['tokens expire'],
    theme: 'repairs',
    bug: misreading('GET', /os-instance-actions$/, ({ instanceActions }) => {
      for (const action of instanceActions) Object.assign(action, { project_id: null, user_id: null });
    }),
  },
  'a Ready Node is taken for a silent one': {
    breaks: 'no reboot under a Ready Node',
    mishaps: ['tokens expire'],
    theme: 'repairs',
    bug: misreading(
      'GET',
      /\/nodes\/[^/]+$/,
      (node) => (node.status = { conditions: [{ type: 'Ready', status: 'Unknown' }] }),
    ),
  },
  'the client sends a reboot twice': {
    breaks: 'one reboot for each claim',
    mishaps: ['tokens expire'],
    theme: 'repairs',
    bug: onTheWire((send) => async (request) => {
      if (request.body?.startsWith('{"reboot"')) await send(request);
      return send(request);
    }),
  },
  'a list that fails counts as a list of no changes': {
    breaks: 'never silent',
    mishaps: ['tokens expire'],
    lasting: 'Nova is down',
    bug: onTheWire((send) => async (request) => {
      const response = await send(request);
      const fails = request.url.includes('/servers') && request.method === 'GET' && response.status >= 500;
      return fails && !readsAServer(request) ? answer(200, { servers: [] }) : response;
    }),
  },
  'a server that is off is forgotten after a while': {
    breaks: 'no false all-clear',
    mishaps: ['tokens expire'],
    lasting: 'a server is off',
    bug: (options) =>
      inTheAdapter((api) => (object, related) => {
        const reading = api.read(object, related);
        const { stored }: Loose = reading.machine;
        const isOld = options.clock!.now() - stored.record?.server?.unhealthySince > 13 * 60_000;
        return isOld ? { ...reading, machine: { ...reading.machine, released: true } } : reading;
      })(options),
  },
  'the first "No valid host" fails the Machine': {
    ...IN_A_SHORTAGE,
    breaks: 'the build deadline holds',
    bug: ({ policy }) => ({ policy: { ...policy, buildDeadlineMs: 0 } }),
  },
  'a Placement that is down is taken for a full cloud': {
    ...IN_A_SHORTAGE,
    mishaps: ['Placement is down'],
    from: 17,
    breaks: 'the build deadline holds',
    bug: onTheWire((send) => async (request) => (request.url.includes('/placement') ? answer(200, {}) : send(request))),
  },
  'fallbacks are not read': {
    ...IN_A_SHORTAGE,
    breaks: 'room is used',
    from: 17,
    bug: withFallbacks(() => ({ flavors: [], zones: [] })),
  },
  'a fallback zone overrides a failure domain': {
    ...IN_A_SHORTAGE,
    breaks: 'only allowed fallbacks',
    from: 9,
    bug: withFallbacks(readFallbacks),
  },
  'the label names the flavor that was asked for': {
    ...IN_A_SHORTAGE,
    breaks: 'what is used is shown',
    bug: inTheAdapter((api) => (object, related) => {
      const reading = api.read(object, related);
      const asked = (record: Loose) => ({
        ...record,
        server: { ...record.server, flavor: reading.machine.flavorName },
      });
      return { ...reading, identity: (record) => reading.identity(asked(record)) };
    }),
  },
};
