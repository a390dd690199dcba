import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import type { Json } from '../contract/kubernetes-api.ts';
import { calls } from './support/fault-proxy.ts';
import { kubectl } from './support/kubectl.ts';
import { NOTHING } from './support/lab-cloud.ts';
import { FLAGS, siteTest, useProject } from './support/site-test.ts';
import type { Site } from './support/site.ts';

const test = siteTest(useProject('lifecycle'));
const WEBHOOKS = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';

/** A real webhook on loopback, for this site's Machines only. Returns a function that makes it change nothing. */
async function stripOnAdmission(site: Site, path: string) {
  const [key, cert] = [join(site.dir, 'webhook.key'), join(site.dir, 'webhook.crt')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=webhook -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  // Adding it first makes the removal valid whether or not it was there.
  let patch = [
    { op: 'add', path, value: null },
    { op: 'remove', path },
  ];
  let called = false;
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, async (incoming, answer) => {
    const { apiVersion, kind, request }: Json = await json(incoming);
    called = true;
    const edit = { patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) };
    const response = { uid: request.uid, allowed: true, ...(request.operation === 'UPDATE' && edit) };
    answer.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const webhook = {
    name: 'strip.example.com',
    clientConfig: {
      url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
      caBundle: readFileSync(cert, 'base64'),
    },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], resources: ['machines'], operations: ['CREATE', 'UPDATE'] }],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': site.namespace } },
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Ignore',
  };
  await site.api.ok('POST', WEBHOOKS, { metadata: { name: site.namespace }, webhooks: [webhook] });
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await kubectl(['delete', 'mutatingwebhookconfiguration', site.namespace]);
  });
  await site.until('the webhook is in force', async () => {
    await site.api.ok('POST', `${site.machinesPath}?dryRun=All`, sampleMachine('probe', {}, site.namespace));
    return called;
  });
  return () => void (patch = []);
}

test.for([`/metadata/annotations/${RECORD_ANNOTATION.replace('/', '~1')}`, '/metadata/finalizers'])(
  'nothing is made while a webhook strips %s',
  async (path, { site }) => {
    const stop = await stripOnAdmission(site, path);
    await site.start({ flags: FLAGS });
    const worker = await site.apply();
    expect(await worker.shows('WritesStored', 'False')).toMatchObject({ reason: 'WriteNotStored' });
    expect((await worker.events()).map(({ reason }) => reason)).toContain('WriteNotStored');
    expect(await site.counts()).toEqual(NOTHING);
    expect(site.proxy.seen(calls('PATCH', /\/machines\//)).length).toBeLessThan(10);

    stop();
    await site.deleteAll();
    expect(site.controllers[0]!.logs.filter(({ level }) => level === 'error')).toHaveLength(1);
  },
);
