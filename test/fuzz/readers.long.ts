import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { TerminalError } from '../../shared/errors/errors.ts';
import { readMachineSpec } from '../../shared/machines/cluster-api/server-spec.ts';
import { readProviderSpec } from '../../shared/machines/openshift/api.ts';
import { NO_VIPS, toServerSpec } from '../../shared/machines/openshift/server-spec.ts';
import { renderUserData } from '../../shared/machines/openshift/user-data.ts';
import { readCloudsYaml } from '../../shared/openstack/clouds-yaml.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { readMessage, wakeUp } from '../../shared/reconcile/messages.ts';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import type { Loose } from '../support/world.ts';
import { damage, runs, typos } from './mutations.ts';

const SECRET = 'hunter2hunter2';

/** Passes if `read` returns, or refuses in the one way that it may and without quoting the secret. */
function expectResultOrRefusal(read: () => unknown, refusal: new (...args: never[]) => Error) {
  try {
    expect(read()).toBeDefined();
  } catch (error) {
    expect(error).toBeInstanceOf(refusal);
    expect((error as Error).message).not.toContain(SECRET);
  }
}

test('a message is read, or is unreadable for a reason that does not quote it', async () => {
  const message = { ...wakeUp({ api: 'openshift', namespace: 'ns', name: SECRET }, 'continue', 3), extra: SECRET };
  const bodies = fc.oneof(
    damage.map((harm) => JSON.stringify(harm(message))),
    typos.map((harm) => harm(JSON.stringify(message))),
    fc.string(),
  );
  const property = fc.property(bodies, (body) => {
    const reading = readMessage(body);
    expect(['wake', 'newer', 'unreadable']).toContain(reading.kind);
    if (reading.kind === 'unreadable') expect(reading.why).not.toContain(SECRET);
  });
  await fc.assert(property, runs(1000));
});

const { value: providerSpec } = (
  sampleMachine('m', {
    tags: ['a'],
    serverMetadata: { a: 'b' },
    ports: [
      {
        networkID: 'n',
        nameSuffix: 's',
        fixedIPs: [{ subnetID: 's', ipAddress: '10.0.0.9' }],
        profile: { trusted: 'true' },
      },
    ],
    rootVolume: { sourceUUID: 'rhcos', diskSize: 10 },
    additionalBlockDevices: [{ name: 'etcd', sizeGiB: 1, storage: { type: 'Volume', volume: { type: 'fast' } } }],
  }) as Loose
).spec.providerSpec;

test("OpenShift's spec gives a server spec, or faults that say where", async () => {
  const property = fc.property(damage, (harm) => {
    const { spec, errors } = readProviderSpec('m', harm(providerSpec));
    if (spec) expect(toServerSpec('m', spec, NO_VIPS).ports.length).toBeGreaterThan(0);
    else expect(errors[0]!.message).toMatch(/\w/);
    expect(({} as Loose).polluted).toBeUndefined();
  });
  await fc.assert(property, runs(1000));
});

test("Cluster API's spec is read, or has faults that say where", async () => {
  const original = {
    flavor: 'm1.small',
    image: { filter: { name: 'rhcos', tags: ['a'] } },
    identityRef: { name: 'creds', cloudName: 'openstack' },
    ports: [
      { network: { id: 'n' }, disablePortSecurity: true, fixedIPs: [{ subnet: { filter: { cidr: '10.0.0.0/8' } } }] },
    ],
    serverMetadata: [{ key: 'a', value: 'b' }],
    rootVolume: { sizeGiB: 10, availabilityZone: { from: 'Machine' } },
  };
  const property = fc.property(damage, (harm) => {
    const { spec, errors } = readMachineSpec(harm(original));
    expect(errors.length === 0).toBe(spec !== undefined);
  });
  await fc.assert(property, runs(1000));
});

test('clouds.yaml gives credentials, or a refusal without the password', async () => {
  const auth = {
    auth_url: 'https://cloud.test',
    username: 'u',
    password: SECRET,
    project_name: 'p',
    domain_name: 'Default',
  };
  const file = {
    clouds: {
      openstack: { auth_type: 'password', auth, verify: true, regions: ['one', { name: 'two', values: { auth: {} } }] },
    },
  };
  const yaml = `clouds:\n  openstack:\n    auth_type: password\n    auth:\n${Object.entries(auth)
    .map(([key, value]) => `      ${key}: ${value}\n`)
    .join('')}`;
  const texts = fc.oneof(
    damage.map((harm) => JSON.stringify(harm(file))),
    typos.map((harm) => harm(yaml)),
  );
  await fc.assert(
    fc.property(texts, (text) => expectResultOrRefusal(() => readCloudsYaml(text, 'openstack'), UserError)),
    runs(1000),
  );
});

test('user data is rendered whole, or refused without its text', async () => {
  const template = `name: {{ .Machine.Name }}\ntoken: ${SECRET}\nflavor: {{- .MachineSpec.Flavor -}} {{/* note */}}\n`;
  const { spec } = readProviderSpec('m', providerSpec);
  const property = fc.property(typos, (harm) => {
    const secret = { optional: () => undefined, required: () => Buffer.from(harm(template)) };
    const render = () => renderUserData(secret, 'it', { name: 'm', uid: 'u', resourceVersion: '1' }, spec!);
    expectResultOrRefusal(() => (expect(atob(render())).not.toContain('{{ .'), true), TerminalError);
  });
  await fc.assert(property, runs(1000));
});
