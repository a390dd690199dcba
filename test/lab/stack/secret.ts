import { CreateSecretCommand, PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { Moto } from '../support/moto.ts';

/** Returns a function that gives the secret a new value. */
export async function createSecret(moto: Moto, name: string, text: string) {
  const client = new SecretsManagerClient(moto.clientConfig);
  await client.send(new CreateSecretCommand({ Name: name, SecretString: text }));
  return (SecretString: string) => client.send(new PutSecretValueCommand({ SecretId: name, SecretString }));
}
