import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SECOND } from '../../shared/platform/clock.ts';
import { decodeText } from '../../shared/text/decode.ts';
import type { SecretPlace } from './settings.ts';

/** The SDK has no deadline of its own, so a subnet with no route to AWS would end in a bare Lambda timeout. */
export const requestHandler = {
  connectionTimeout: 5 * SECOND,
  requestTimeout: 10 * SECOND,
  throwOnRequestTimeout: true,
};

export type SecretReader = (abortSignal?: AbortSignal) => Promise<string | undefined>;

export function secretReader({ id, region }: SecretPlace): SecretReader {
  let client: SecretsManagerClient | undefined;
  return async (abortSignal) => {
    client ??= new SecretsManagerClient({ requestHandler, region });
    const { SecretString, SecretBinary } = await client.send(new GetSecretValueCommand({ SecretId: id }), {
      abortSignal,
    });
    return SecretString ?? (SecretBinary && decodeText(SecretBinary));
  };
}
