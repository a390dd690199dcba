/** Every reason that a condition or dead letter can give, and what to do about it. The codes are stable. */
export const ADVICE = {
  AbsenceUnproven:
    'Point the credentials at the server\'s project. If it is truly gone, run "machineq release MACHINE --uninstall".',
  ApiNotServed: 'Give every copy on these queues the same --api, or give each its own queues.',
  BootUnconfirmed: 'This settles by itself. If it recurs, check Nova and any proxy in front of it.',
  CellDown: "An administrator must bring the cell's database back.",
  CloudConflict:
    'This usually passes. If not, an administrator must reset the state of the resource that "machineq explain MACHINE" shows.',
  CloudForbidden: "An administrator must grant this to the credentials' role, or the spec must ask for less.",
  CloudRejected:
    'If the spec is at fault, correct it. Otherwise give an administrator the request id from "machineq explain MACHINE".',
  CloudThrottled:
    'Retries slow down by themselves. If this lasts, lower --max-cloud-calls or ask for a higher rate limit.',
  CloudUnavailable: 'Check the service and the network path to it with "machineq doctor". Retries go on.',
  CloudUnsupported: 'Check region_name and interface in clouds.yaml. "machineq doctor" shows what the cloud offers.',
  ClusterForbidden:
    '"machineq doctor --as NAMESPACE:NAME" lists the missing rights, and "machineq manifests" prints the role.',
  ClusterRejected: 'Check the CRDs with "machineq doctor", and the cluster\'s admission rules.',
  ClusterUnavailable: 'Check the API server and the network path to it with "machineq doctor". Retries go on.',
  ControlPlaneBusy: 'Wait for the other one to go, or run "kubectl uncordon NODE" if nobody is working on it.',
  ControllerGone:
    'Start it, or read its log. If it was removed for good, delete its Lease with "kubectl delete lease".',
  CredentialsInvalid: 'Correct the Secret, and check it with "machineq doctor". No restart is needed.',
  DependencyNotReady: 'Wait for it, or name another with "kubectl edit".',
  DrainBlocked:
    "Make room in the pod's disruption budget, or skip the drain with the Machine's annotation machine.openshift.io/exclude-node-draining.",
  Draining:
    'If this lasts, ask "kubectl describe pod POD" why it does not stop. The Machine\'s annotation machine.openshift.io/exclude-node-draining skips the drain.',
  DuplicateServers:
    'Run "openstack server delete SERVER" on those that you do not want, or set spec.providerID to the right one.',
  FailureBrake: 'Check that the servers are really gone, then run "machineq unfreeze".',
  Frozen: 'Run "machineq unfreeze" when it is safe to go on.',
  HandOverUnsafe: 'Follow the order in "machineq runbook taking-over-from-capo", and run "machineq doctor" again.',
  HistoryUnavailable: 'Check the state folder, or the DynamoDB table and the rights to it. No Machine is affected.',
  HookPresent: "The hook's owner must finish its work and remove it from spec.lifecycleHooks.",
  IdentityRefused:
    'A cluster administrator must create the identity, or label the namespace so that its selector matches. Retries go on.',
  IgnoredFields: 'Correct or remove these keys in the MachineSet, and check it with "machineq validate".',
  InternalError: 'This is a fault in machineq. Please report it with the log line "step crashed".',
  InvalidConfiguration:
    'Correct the spec or the cloud, then run "machineq dlq redrive MACHINE" or replace the Machine.',
  JoinDeadlineExceeded: 'Read "machineq logs MACHINE", remove the cause, and run "machineq replace MACHINE".',
  LeaseLost: 'Find out who took it. To take over again, run "machineq release --undo".',
  LoginFailed: 'Correct the credentials in the Secret, and check them with "machineq doctor". No restart is needed.',
  ManyProblems: 'Run "machineq status" to see each Machine.',
  MissingClusterLabel: 'Add it with "kubectl label": it marks the cluster\'s resources in the cloud.',
  NewerVersion: 'Finish the upgrade, or go back to the newer release: "machineq runbook upgrading" says how.',
  NoCapacity:
    'Ask an administrator for room for that flavor, zone and server group, or name others in the annotations machineq.io/fallback-flavors and machineq.io/fallback-zones. "machineq status" lists shortages.',
  NoProgress: 'An administrator must find out why the cloud accepts a request and does not carry it out.',
  NodeNotJoined:
    '"machineq logs MACHINE" shows its console. If the Node does not join once the cause is gone, run "machineq replace MACHINE".',
  NodeStillReady: 'The Machine fails once its Node stops reporting. If it never does, the guest outlived its server.',
  OwnershipUnproven:
    'If it is this Machine\'s, delete it by hand: "machineq explain MACHINE" gives its id. machineq leaves alone what it cannot prove to be its own.',
  Pacing: "This ends by itself. If it lasts, an administrator must check Nova's scheduler.",
  Paused:
    "When machineq should go on, remove the annotation machineq.io/paused or cluster.x-k8s.io/paused, or the Cluster's spec.paused.",
  PortDetached:
    'Replace the Machine with "kubectl delete" if it is in use. One that is not gets a new server by itself.',
  ProjectChanged: 'Restore credentials for the project on record. "machineq doctor" shows where the Secret leads.',
  QueueUnavailable: 'Check the queue, the network path to it and the AWS credentials with "machineq doctor".',
  QuotaExceeded: 'Raise the quota or free some of it: "openstack quota show --usage" shows it. Retries go on.',
  Released: 'To take the Machines back, run "machineq release --undo".',
  RepairFailed: 'Read "machineq logs MACHINE". If no health check replaces it, run "machineq replace MACHINE".',
  Repairing: 'This ends by itself within minutes.',
  ResourceInUse: 'An administrator must detach it, or reset its state. "machineq explain MACHINE" gives its id.',
  RivalController: 'Stop the other controller, or run with --take-over.',
  SecretMissing: 'Create or restore the Secret, and check it with "machineq doctor". Retries go on.',
  SecretNamespaceRefused: 'Move the Secret, or allow its namespace with --allow-secret-namespace.',
  ServerBuilding: "If this lasts, an administrator must check Nova's scheduler and the server's host.",
  ServerDeleting: "If this lasts, an administrator must check the server's host.",
  ServerError:
    'Remove the cause of the fault. Then run "machineq dlq redrive MACHINE" on a Failed Machine, or replace it; a Running one recovers by itself, or with "machineq reboot MACHINE".',
  ServerLocked: 'An administrator must run "openstack server unlock SERVER".',
  ServerLost: 'Run "machineq replace MACHINE", or delete it: its server is never booted again.',
  ServerNotActive: '"machineq explain MACHINE" says who stopped it. If nobody meant to, run "machineq start MACHINE".',
  ServerNotOwned:
    "Delete the Machine if it is a copy. If the server is its own, restore the server's tags or delete it.",
  SetFailing:
    'Correct the set\'s template or the cloud, and check it with "machineq validate --cloud". Its Machines go on by themselves within a minute.',
  SpecEdited: 'Undo the edit, or replace the Machine with "kubectl delete".',
  StepOverdue:
    'Run "machineq explain MACHINE", and read the log: the cluster may refuse our writes, or the queues be full.',
  SubnetFull:
    'Free some addresses, or add a subnet: "openstack port list --network NETWORK" shows who has them. Retries go on.',
  UnattendedSet:
    "Start OpenShift's MachineSet controller or Cluster API's core. machineq makes servers, and no Machines.",
  UnreadableMessage:
    'Find out what else writes to the queue, then run "machineq dlq discard ID". No Machine is affected.',
  VolumeError: "An administrator must check Cinder's back end. Retries go on.",
  VolumePending: "If this lasts, an administrator must check Cinder's back end.",
  WaitingForBootstrapData:
    'If this lasts, look at the bootstrap config and the control plane with "clusterctl describe cluster CLUSTER".',
  WaitingForClusterInfrastructure: 'If this lasts, read the conditions in "kubectl describe openstackcluster".',
  WriteNotStored: 'Exempt machineq from the mutating webhook or admission policy that does this. Retries go on.',
} as const;

export type ReasonCode = keyof typeof ADVICE;

/** Empty for a code that only a later release knows. */
export function adviceFor(code: string): string {
  return Object.hasOwn(ADVICE, code) ? ADVICE[code as ReasonCode] : '';
}

/** The command that prints it. */
export function runbookEntry(code: string): string {
  return `machineq runbook ${code}`;
}
