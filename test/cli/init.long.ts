import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { kubeconfigFor } from '../../cli/demo/stage.ts';
import { TerminalAsker } from '../../cli/init/terminal-asker.ts';
import { cloudOf, Sessions } from '../../shared/openstack/cloud.ts';
import { chooseCloud } from '../../shared/operations/init/cloud-entry.ts';
import { init as initWith } from '../../shared/operations/init/init.ts';
import { systemClock } from '../../shared/platform/clock.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import { systemRandom } from '../../shared/platform/random.ts';
import type { HttpRequest } from '../../shared/platform/transport.ts';
import { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import { serveOnLoopback } from '../../shared/simulator/loopback.ts';
import { certificate, realTransport, stubServer } from '../support/stub-server.ts';
import { type Loose, World } from '../support/world.ts';
import { scratch } from './child.ts';
import { inProcess } from './in-process.ts';

const platform = { clock: systemClock, random: systemRandom };
const USUAL = ['--cloud', 'openstack', '--cluster', 'demo', '--flavor', 'm1.small', '--network', 'machines'];
const objectsIn = (yaml: string): Loose[] => parseAllDocuments(yaml, { version: '1.1' }).map((one) => one.toJS());
const cloudsIn = (yaml: string) => parse(objectsIn(yaml)[0].stringData['clouds.yaml'], { version: '1.1' }).clouds;

/** A cloud and an empty cluster on loopback, and a home folder with that cloud's clouds.yaml. */
async function desk() {
  const cloud = new SimulatedCloud({ ...platform, origin: '' });
  const wires = await Promise.all([serveOnLoopback(cloud), serveOnLoopback(new SimulatedCluster(platform))]);
  onTestFinished(async () => void (await Promise.all(wires.map((wire) => wire.close()))));
  cloud.origin = wires[0].origin;
  const home = scratch();
  const put = (name: string, content: string | Buffer | object) => {
    const file = join(home, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === 'string' || Buffer.isBuffer(content) ? content : stringify(content));
    return file;
  };
  for (const name of Object.keys(process.env)) if (/^(OS|XDG)_/.test(name)) vi.stubEnv(name, '');
  vi.stubEnv('HOME', home);
  vi.spyOn(process, 'cwd').mockReturnValue(join(home, 'work'));
  put('.config/openstack/clouds.yaml', cloud.cloudsYaml());
  put('.config/openstack/secure.yaml', '');
  const entry: Loose = parse(cloud.cloudsYaml()).clouds.openstack;
  return {
    cloud,
    home,
    put,
    entry,
    only: (openstack: object) => put('.config/openstack/clouds.yaml', { clouds: { openstack } }),
    init: (...flags: string[]) => inProcess(['init', '--no-input', ...flags]),
    validate: (yaml: string) => {
      const kubeconfig = put('kubeconfig', kubeconfigFor(wires[1].origin));
      return inProcess(['validate', '--cloud', '--strict', '--kubeconfig', kubeconfig, put('printed.yaml', yaml)]);
    },
  };
}

describe('what it prints', () => {
  test.each([
    ['MachineSet', ['--replicas', '2', '--zone', 'nova']],
    ['Machine', ['--single']],
    ['MachineqMachineTemplate', ['--api', 'machineq']],
    ['MachineqMachine', ['--api', 'machineq', '--single']],
    ['OpenStackMachineTemplate', ['--api', 'cluster-api']],
    ['OpenStackMachine', ['--api', 'cluster-api', '--single']],
  ])('its %s passes validate --cloud, without a warning', async (kind, flags) => {
    const { init, validate } = await desk();
    const extras = '--subnet machines-subnet --security-group workers --key-pair ops --root-volume 20'.split(' ');
    const { code, stdout } = await init(...USUAL, ...extras, ...flags);
    expect([code, objectsIn(stdout).map((one) => one.kind)]).toEqual([0, ['Secret', kind]]);
    const checked = await validate(stdout);
    expect(checked.stdout).toContain(`Checked 1 ${kind}: 0 errors, 0 warnings.`);
    expect(checked.stdout).toMatch(/Cinder gigabytes +[24]0 /);
  });

  test('user data is kept as text, and a controller boots the Machine without taking it for a template', async () => {
    const { init, put } = await desk();
    const userData = '## template: jinja\n#cloud-config\nhostname: {{ v1.local_hostname }}-é\n';
    const file = put('user-data', Buffer.from(`\ufeff${userData}`, 'utf16le'));
    const [credentials, boot, machine] = objectsIn((await init(...USUAL, '--single', '--user-data', file)).stdout);
    expect(Buffer.from(boot.data.userData, 'base64').toString()).toBe(userData);

    const world = new World();
    world.cluster.create({ ...credentials, stringData: { 'clouds.yaml': world.cloud.cloudsYaml() } });
    for (const object of [boot, machine]) world.cluster.create(object);
    await world.until('it is ACTIVE', () => world.cloud.inventory().servers[0]?.status === 'ACTIVE');
    expect(world.cloud.history()).toHaveLength(1);
  });

  test('a name that two share becomes an id, and names stay text', async () => {
    const { cloud, init, validate } = await desk();
    const twin = cloud.setup.addNetwork('machines', { cidrs: ['10.9.0.0/24'] });
    for (const name of ['4.10', 'no']) cloud.setup.addImage(name);
    expect((await init(...USUAL, '--image', 'no')).stderr).toMatch(/2 networks are named "machines". Give an id/);
    for (const image of ['4.10', 'no']) {
      const { stdout } = await init(...USUAL, '--network', twin, '--image', image, '--single');
      expect(objectsIn(stdout)[1].spec.providerSpec.value).toMatchObject({ image, networks: [{ uuid: twin }] });
      expect((await validate(stdout)).code).toBe(0);
    }
  });

  test("--cluster-network names no network, and the template carries the Cluster's name", async () => {
    const { init } = await desk();
    const [, template] = objectsIn((await init(...USUAL.slice(0, 6), '--api', 'machineq', '--cluster-network')).stdout);
    expect(Object.keys(template.spec.template.spec)).toEqual(['identityRef', 'flavor', 'image']);
    expect(template.metadata.labels).toEqual({ 'cluster.x-k8s.io/cluster-name': 'demo' });
  });

  test('a quota that is too small is said, and the exit code is 1', async () => {
    const { cloud, init } = await desk();
    cloud.setup.setQuotas({ instances: 2 });
    const { code, stdout, stderr } = await init(...USUAL, '--replicas', '3');
    expect([code, objectsIn(stdout)[1].spec.replicas]).toEqual([1, 3]);
    expect(stderr).toContain("Nova's quota of instances is too small: it needs 3, and 0 of 2 are in use.");
  });

  test('--output makes a private file, and overwrites none', async () => {
    const { init, home } = await desk();
    const file = join(home, 'first.yaml');
    expect(await init(...USUAL, '-o', file)).toMatchObject({ code: 0, stdout: '' });
    const written = readFileSync(file, 'utf8');
    expect([statSync(file).mode & 0o777, objectsIn(written).length]).toEqual([0o600, 2]);
    expect((await init(...USUAL, '--single', '-o', file)).code).toBe(2);
    expect(readFileSync(file, 'utf8')).toBe(written);
  });
});

describe('the files that it reads', () => {
  test('the Secret holds only the chosen cloud, with its password from secure.yaml as it was typed', async () => {
    const { cloud, init, put, entry } = await desk();
    cloud.setup.changePassword('007');
    const other = { auth: { ...entry.auth, password: 'not-this-one' } };
    const bare = { ...entry, verify: 'yes', auth: { ...entry.auth, password: undefined } };
    put('.config/openstack/clouds.yaml', { clouds: { other, openstack: bare } });
    const secure = 'clouds:\n  openstack:\n    auth:\n      password: 007\n  third: {auth: {password: nor-this}}\n';
    put('.config/openstack/secure.yaml', secure);
    const { stdout } = await init(...USUAL);
    expect(cloudsIn(stdout)).toEqual({
      openstack: { ...entry, identity_api_version: '3', verify: true, auth: { ...entry.auth, password: '007' } },
    });
    expect(stdout).not.toMatch(/not-this-one|nor-this/);
  });

  test('the variable comes first, then this folder, then the home folder', async () => {
    const { init, put, entry } = await desk();
    const chosen = async () => Object.keys(cloudsIn((await init(...USUAL.slice(2))).stdout));
    vi.stubEnv('OS_CLOUD', 'appcred');
    expect(await chosen()).toEqual(['appcred']);
    vi.stubEnv('OS_CLOUD', '');
    put('work/clouds.yml', { clouds: { here: entry } });
    expect(await chosen()).toEqual(['here']);
    vi.stubEnv('OS_CLIENT_CONFIG_FILE', put('named', JSON.stringify({ clouds: { named: entry } })));
    expect(await chosen()).toEqual(['named']);
  });

  test('a named clouds.yaml gets no password from the home folder, but does from OS_PASSWORD', async () => {
    const { cloud, init, put, entry } = await desk();
    const { password, ...auth } = entry.auth;
    put('.config/openstack/secure.yaml', { clouds: { openstack: { auth: { password } } } });
    const flags = [...USUAL, '--clouds-yaml', put('downloads/clouds.yaml', { clouds: { openstack: { auth } } })];
    expect((await init(...flags)).stderr).toContain('Cloud "openstack" has no auth.password in');
    expect(cloud.calls.total).toBe(0);
    vi.stubEnv('OS_PASSWORD', password);
    expect(cloudsIn((await init(...flags)).stdout).openstack.auth).toEqual(entry.auth);
  });

  test('a profile is worked in from clouds-public.yaml', async () => {
    const { init, put, only, entry } = await desk();
    const { auth_url, ...auth } = entry.auth;
    only({ profile: 'ours', auth });
    put('.config/openstack/clouds-public.yaml', { 'public-clouds': {} });
    expect((await init(...USUAL)).stderr).toContain('the profile "ours" is not in a clouds-public.yaml');
    put('.config/openstack/clouds-public.yaml', { 'public-clouds': { ours: { auth: { auth_url } } } });
    expect(cloudsIn((await init(...USUAL)).stdout)).toEqual({ openstack: { auth: entry.auth } });
  });

  test('the file that cacert names goes into the Secret, without its private key', async () => {
    const { cloud, init, put, only, entry, validate } = await desk();
    const ca = await certificate('Cloud CA');
    const { key, cert } = await certificate('server', ca);
    cloud.origin = await stubServer(
      async (request, response) => {
        const { method, url, headers } = request;
        const asked = { method, url: cloud.origin + url, headers, body: (await text(request)) || undefined };
        const answer = cloud.handle(asked as HttpRequest);
        response.writeHead(answer.status, answer.headers).end(answer.body);
      },
      { key, cert },
    );
    const auth = { ...entry.auth, auth_url: `${cloud.origin}/identity` };
    only({ auth });
    expect(await init(...USUAL)).toMatchObject({ code: 3, stderr: expect.stringContaining('certificate') });

    put('.config/openstack/ca.pem', `${ca.key}\n${ca.cert}`.replace(/\r?\n/g, '\r\n'));
    let printed = '';
    for (const cacert of ['~/.config/openstack/ca.pem', 'ca.pem']) {
      only({ auth, cacert });
      printed = (await init(...USUAL)).stdout;
      expect(objectsIn(printed)[0].stringData.cacert.trim()).toBe(ca.cert.replaceAll('\r', '').trim());
      expect(cloudsIn(printed)).toEqual({ openstack: { auth } });
    }
    expect((await validate(printed)).code).toBe(0);
    only({ auth, cacert: 'gone.pem' });
    expect((await init(...USUAL)).stderr).toContain("The cloud's CA, gone.pem, does not exist.");
  });
});

test.each([
  [['--cluster', 'demo'], 'Pass --cloud, with one of "openstack", "appcred".'],
  [['--cloud', 'openstack'], 'Pass --cluster'],
  [[...USUAL, '--cloud', 'openstak'], 'There is no cloud "openstak". Did you mean "openstack"?'],
  [[...USUAL.slice(0, 4), '--key-pair', 'x'], /Pass --flavor, with one of "m1.small", .* There is no key pair "x"/],
  [[...USUAL, '--flavor', 'diskless'], 'Flavor "diskless" has no disk. Pass --root-volume'],
  [[...USUAL, '--api', 'machineq', '--zone', 'nova'], '--zone has no effect with --api machineq'],
])('%j is refused, and nothing is printed', async (flags, message) => {
  const { cloud, init } = await desk();
  cloud.setup.addFlavor('diskless', { vcpus: 9, disk: 0 });
  const { code, stdout, stderr } = await init(...flags);
  expect([code, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(message);
});

describe('on a terminal', () => {
  /** Types each answer once its prompt is shown. */
  function person(...answers: string[]) {
    const [keys, screen] = [new PassThrough(), new PassThrough()];
    let shown = '';
    screen.on('data', (chunk) => {
      shown += chunk;
      if (!String(chunk).endsWith(': ')) return;
      setImmediate(() => (answers.length > 0 ? keys.write(`${answers.shift()}\r`) : keys.end()));
    });
    const asker = new TerminalAsker(keys, screen);
    onTestFinished(() => asker.close());
    return { asker, shown: () => shown };
  }

  test('it asks for what is open, again after a wrong answer, and shows no password', async () => {
    const { cloud, entry } = await desk();
    cloud.setup.changePassword('s3cret');
    const clouds = { a: {}, b: { ...entry, auth: { ...entry.auth, password: undefined } } };
    const { asker, shown } = person('2', 's3cret', 'm1.lage', '2', 'workers, default', '', 'no good', 'demo', '');
    const chosen = await chooseCloud({ clouds: { file: 'f', bytes: Buffer.from(stringify({ clouds })) } }, {}, asker);
    const sessions = new Sessions({ transport: realTransport(), clock: systemClock, meter: noMeter });
    const client = cloudOf(sessions.for({ cloudsYaml: chosen.cloudsYaml, cloudName: 'b' }));
    const wishes = { api: 'openshift', name: 'w', namespace: 'n', single: true, replicas: 1 } as const;
    const [, machine]: Loose[] = (await initWith(client, chosen, { ...wishes, network: 'machines' }, asker)).objects;
    expect(machine.spec.providerSpec.value).toMatchObject({
      cloudName: 'b',
      flavor: 'm1.large',
      image: 'rhcos',
      securityGroups: [{ name: 'workers' }, { name: 'default' }],
      keyName: undefined,
      userDataSecret: { name: 'worker-user-data' },
    });
    expect(machine.metadata.labels['machine.openshift.io/cluster-api-cluster']).toBe('demo');
    expect(shown()).toMatch(/2 +m1.large +4 vCPU, 8192 MiB, 80 GiB disk[^]*Did you mean "m1.large"/);
    expect(shown()).not.toContain('s3cret');
  });

  test('the end of input cancels', async () => {
    await expect(person().asker.ask('Name', String)).rejects.toThrow('Cancelled');
  });
});
