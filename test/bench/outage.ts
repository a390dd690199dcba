import { MINUTE, systemClock } from '../../shared/platform/clock.ts';
import { SAMPLE_NAMESPACE, sampleMachine, sampleSecret } from '../../shared/simulator/samples.ts';
import { named } from '../support/named.ts';
import { eachAtOnce } from './bare-calls.ts';
import { SPEC, startCloud, type TransientError } from './cloud-process.ts';
import { secondsSince, total } from './report.ts';
import { applyToBoot, MACHINES, type Rig } from './rig.ts';

const OTHER_SECRET = 'other-cloud';

/** A minute's mean, by the API server's own count. */
async function machineReadsUntil({ api }: Rig, endsAt: number) {
  const count = async () =>
    total(await api.ok('GET', '/metrics'), 'apiserver_request_total', /resource="machines"/, /verb="GET"/);
  const [before, began] = [await count(), Date.now()];
  await systemClock.sleep(endsAt - began);
  return (((await count()) - before) * MINUTE) / (Date.now() - began);
}

/** The cloud is out while a tenth of the fleet is replaced. Halfway through, Machines are applied on another cloud. */
export async function sufferOutage(rig: Rig, size: number, minutes: number, trouble: TransientError) {
  const { api, cloud, phases, run } = rig;
  const tenth = Math.ceil(size / 10);
  const [leaving, coming] = [named('worker', tenth, size - tenth), named('replacement', tenth)];
  const before = await cloud.ask('holdings');
  const endsAt = Date.now() + minutes * MINUTE;
  run.expected = /Cannot reach|"code":"Cloud(Unavailable|Throttled)"|HTTP 429/;
  await cloud.ask('suffer', trouble);
  await eachAtOnce(leaving, (name) => api.ok('DELETE', `${MACHINES}/${name}`));
  await eachAtOnce(coming, (name) => api.ok('POST', MACHINES, sampleMachine(name, SPEC)));

  await systemClock.sleep((endsAt - Date.now()) / 2);
  // Calls are capped by host name.
  const other = await startCloud('localhost');
  try {
    const secret = sampleSecret(OTHER_SECRET, { 'clouds.yaml': await other.ask('cloudsYaml') });
    await api.ok('POST', `/api/v1/namespaces/${SAMPLE_NAMESPACE}/secrets`, secret);
    const spec = { cloudsSecret: { name: OTHER_SECRET } };
    const toBootElsewhere = await applyToBoot({ ...rig, cloud: other }, 'elsewhere', spec);
    const readsAMinute = await machineReadsUntil(rig, endsAt);

    await cloud.ask('recover');
    const returnedAt = Date.now();
    const settled = [...(await phases.reached('Gone', leaving)), ...(await phases.reached('Provisioned', coming))];
    const { boots, servers, ports } = await cloud.ask('holdings');
    if (boots !== before.boots + tenth || servers !== before.servers || ports !== before.ports)
      throw new Error(`the outage ended with ${boots} boots, ${servers} servers and ${ports} ports`);
    const { peakInFlight } = await cloud.ask('counts');
    const seconds = secondsSince(returnedAt, Math.max(...settled));
    return { seconds, peakInFlight, toBootElsewhere, readsAMinute, letters: await run.stuckLetters() };
  } finally {
    await other.stop();
  }
}
