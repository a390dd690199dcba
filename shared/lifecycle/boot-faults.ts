/** What can be seen of a server from which no Node joins, and what to do. These words are all that is ever stored. */
export const BOOT_FAULTS = {
  'ignition-name':
    "Its console shows that Ignition cannot look up the name of its config's server. Check the subnet's DNS servers, and the record for that name.",
  'ignition-route':
    "Its console shows that Ignition cannot connect to its config's server. Check routes, security groups and the load balancer (port 22623 on OpenShift).",
  'ignition-certificate':
    "Its console shows that Ignition does not accept the certificate of its config's server. Check the CA in the user data Secret, and the clock.",
  'ignition-refused':
    "Its console shows that Ignition's config server answers with an error. Check that server's log, and that the pool in the user data exists.",
  'ignition-failed': 'Its console shows that Ignition failed. Check the config in the user data Secret.',
  metadata:
    'Its console shows that no metadata service answered, so it got no user data. Check the router and DHCP of its network, or set configDrive.',
  'cloud-config': 'Its console shows that cloud-init cannot read the cloud-config. Correct the YAML in the user data.',
  'user-data-format':
    "Its console shows that cloud-init does not know the user data's format. Use an image that matches it: Ignition needs CoreOS or Flatcar.",
  'join-token':
    'Its console shows that the join token was refused or has expired. Check the bootstrap provider, and replace the Machine.',
  'api-server':
    "Its console shows that kubeadm cannot reach the cluster's API. Check the control plane's endpoint, routes and security groups.",
  script: 'Its console shows that a boot script or cloud-init module failed. The log says which.',
  'certificate-request':
    'A certificate request for its Node waits for approval. See "oc get csr", and the log of the machine-approver.',
  unrecognised: 'Its console shows nothing recognisable.',
  empty: 'Its console log is empty: the image may not write to the serial port, or the guest never started.',
  unreadable: 'Its console log cannot be read: its host may be down, or the cloud may not offer the log.',
} as const;

export type BootFault = keyof typeof BOOT_FAULTS;

const INCONCLUSIVE: readonly string[] = ['unrecognised', 'empty', 'unreadable'] satisfies BootFault[];

/** Empty for a fault that only a later release knows. */
export function bootFaultText(fault: string | undefined): string {
  return fault !== undefined && Object.hasOwn(BOOT_FAULTS, fault) ? BOOT_FAULTS[fault as BootFault] : '';
}

export function isConclusive(fault: string | undefined): boolean {
  return fault !== undefined && !INCONCLUSIVE.includes(fault);
}
