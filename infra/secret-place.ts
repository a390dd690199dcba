import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { SecretPlace } from '../functions/lambda/settings.ts';

export function secretPlace({ secretFullArn, secretName, env }: ISecret): SecretPlace {
  // A partial ARN will not do: Secrets Manager misreads one whose name ends like "-config".
  return { id: secretFullArn ?? secretName, region: env.region };
}
