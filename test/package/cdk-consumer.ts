// Copied into a project that has installed the package and CDK, then type-checked and run there.
import { App, Duration, Stack } from 'aws-cdk-lib';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { MachineQ, type MachineQProps } from 'machineq/cdk';

const app = new App({ outdir: process.argv[2] });
const stack = new Stack(app, 'ops');
new MachineQ(stack, 'Prod', {
  kubeconfigSecret: Secret.fromSecretNameV2(stack, 'Kubeconfig', 'machineq/prod'),
  namespace: 'openshift-machine-api',
  joinDeadline: Duration.minutes(30),
});
app.synth();

// @ts-expect-error Types that had decayed to `any` would accept this.
export const wrong: MachineQProps = { joinDeadline: 30 };
