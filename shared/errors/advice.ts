/** Every reason that a condition or dead letter can give, and what to do about it. The codes are stable. */
export const ADVICE = {
  AbsenceUnproven: "Point the credentials at the server's project, or release the Machine by hand if it is truly gone.",
  ApiNotServed: 'Give every copy on these queues the same --api, or give each its own queues.',
  BootUnconfirmed: 'This settles by itself. If it recurs, check Nova and any proxy in front of it.',
  CellDown: "An administrator must bring the cell's database back.",
  CloudConflict: 'This usually passes. If not, an administrator must reset the state of the resource.',
  CloudForbidden: "An administrator must grant this to the credentials' role, or the spec must ask for less.",
  CloudRejected: 'If the spec is at fault, correct it. Otherwise give the request id to an administrator.',
  CloudThrottled: 'Retries slow down by themselves. If this lasts, ask for a higher rate limit.',
  CloudUnavailable: 'Check the service and the network path to it. Retries go on.',
  CloudUnsupported: 'Check the region and interface in clouds.yaml, and the version of the cloud.',
  ClusterForbidden: "Check machineq's credentials and role in the cluster.",
  ClusterRejected: "Check the cluster's CRDs and admission rules.",
  ClusterUnavailable: 'Check the API server and the network path to it. Retries go on.',
  ControlPlaneBusy: 'Wait for the other one to go, or uncordon its Node if nobody is working on it.',
  CredentialsInvalid: 'Correct the Secret. No restart is needed.',
  DependencyNotReady: 'Wait for it, or edit the spec to use another.',
  DrainBlocked: "Make room in the pod's disruption budget, or annotate the Machine to skip the drain.",
  Draining: 'If this lasts, find out why the pods do not stop.',
  DuplicateServers: 'Delete the servers that you do not want, or set spec.providerID to the right one.',
  FailureBrake: 'Check that the servers are really gone, then run "machineq unfreeze".',
  Frozen: 'Run "machineq unfreeze" when it is safe to go on.',
  HookPresent: "The hook's owner must finish its work and remove the hook.",
  IgnoredFields: 'Correct or remove these keys in the MachineSet.',
  InternalError: 'This is a fault in machineq. Please report it with the log line "step crashed".',
  InvalidConfiguration: 'Correct the spec or the cloud, then redrive or replace the Machine.',
  JoinDeadlineExceeded: "Read the server's console log, then replace the Machine.",
  LeaseLost: 'Find out who took it. To take over again, run "machineq release --undo".',
  LoginFailed: 'Correct the credentials in the Secret. No restart is needed.',
  ManyProblems: 'Run "machineq status" to see each Machine.',
  MissingClusterLabel: "Add it: it marks the cluster's resources in the cloud.",
  NewerVersion: 'Finish the upgrade, or go back to the newer release.',
  NoProgress: 'An administrator must find out why the cloud accepts a request and does not carry it out.',
  NodeNotJoined:
    'Read its console with "openstack console log show SERVER", and look for a certificate request that waits.',
  NodeStillReady: 'The Machine fails once its Node stops reporting. If it never does, the guest outlived its server.',
  OwnershipUnproven:
    "If it is this Machine's, delete it by hand. machineq leaves alone what it cannot prove to be its own.",
  Paused: 'Remove the pause when machineq should go on.',
  PortDetached: 'Replace the Machine if it is in use. One that is not gets a new server by itself.',
  ProjectChanged: 'Restore credentials for the project on record.',
  QueueUnavailable: 'Check the queue, the network path to it and the AWS credentials.',
  QuotaExceeded: 'Raise the quota or free some of it. Retries go on.',
  Released: 'To take the Machines back, run "machineq release --undo".',
  ResourceInUse: 'An administrator must detach it, or reset its state.',
  RivalController: 'Stop the other controller, or run with --take-over.',
  SecretMissing: 'Create or restore the Secret. Retries go on.',
  SecretNamespaceRefused: 'Move the Secret, or allow its namespace with --allow-secret-namespace.',
  ServerBuilding: "If this lasts, an administrator must check Nova's scheduler and the server's host.",
  ServerDeleting: "If this lasts, an administrator must check the server's host.",
  ServerError:
    'Remove the cause of the fault. Then redrive or replace a Failed Machine; a Running one recovers by itself.',
  ServerLocked: 'An administrator must unlock the server.',
  ServerLost: 'Replace the Machine: its server is never booted again.',
  ServerNotActive: 'Start the server if nobody meant to stop it.',
  ServerNotOwned:
    "Delete the Machine if it is a copy. If the server is its own, restore the server's tags or delete it.",
  SetFailing: "Correct the set's template or the cloud. Its Machines go on by themselves within a minute.",
  SpecEdited: 'Undo the edit, or replace the Machine.',
  StepOverdue:
    'Run "machineq explain MACHINE", and read the log: the cluster may refuse our writes, or the queues be full.',
  SubnetFull: 'Free some addresses, or add a subnet. Retries go on.',
  UnreadableMessage: 'Find out what else writes to the queue. No Machine is affected.',
  VolumeError: "An administrator must check Cinder's back end. Retries go on.",
  VolumePending: "If this lasts, an administrator must check Cinder's back end.",
  WaitingForBootstrapData: "If this lasts, look at the Machine's bootstrap config and the control plane.",
  WaitingForClusterInfrastructure: 'If this lasts, look at the conditions of the OpenStackCluster.',
  WriteNotStored: 'Exempt machineq from the mutating webhook or admission policy that does this. Retries go on.',
} as const;

export type ReasonCode = keyof typeof ADVICE;

/** Empty for a code that only a later release knows. */
export function adviceFor(code: string): string {
  return Object.hasOwn(ADVICE, code) ? ADVICE[code as ReasonCode] : '';
}

export function runbookEntry(code: string): string {
  return `docs/runbook.md#${code.toLowerCase()}`;
}
