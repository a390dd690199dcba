import { App } from 'aws-cdk-lib';
import { UserError } from '../shared/platform/user-error.ts';
import { createStack } from './stack.ts';

try {
  const app = new App({ autoSynth: false });
  createStack(app);
  app.synth();
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(`${error.message}\nGive settings as "-c NAME=VALUE", or in cdk.json. docs/aws.md lists them.`);
  process.exitCode = 1;
}
