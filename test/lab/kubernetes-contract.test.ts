import { afterAll, beforeAll } from 'vitest';
import { kubernetesContract } from '../contract/kubernetes.ts';
import { installCrds, labApiServer } from './crds.ts';

const server = labApiServer();
beforeAll(installCrds);
afterAll(() => server.transport.close());

kubernetesContract(server);
