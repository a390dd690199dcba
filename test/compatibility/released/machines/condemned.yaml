end: Provisioned
boots: 1
api: openshift
at: 1767225601200
projectId: b595c0494335d462fa31923dcb7e4f71
machine:
  apiVersion: machine.openshift.io/v1beta1
  kind: Machine
  metadata:
    name: worker-1
    namespace: openshift-machine-api
    labels:
      machine.openshift.io/cluster-api-cluster: demo
    uid: 83c4fecd-ac92-42e7-8902-a504d53375a5
    creationTimestamp: 2026-01-01T00:00:00Z
    generation: 2
    resourceVersion: "18"
    annotations:
      machine.openshift.io/instance-state: Unknown
      machineq.io/record: '{"v":1,"owner":{"namespace":"openshift-machine-api","name":"worker-1","uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","cluster":"openshift-machine-api-demo"},"uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","chain":2,"hops":1,"notBefore":1767225601200,"seen":"524fbbfae311","search":true,"inherited":true,"condemned":true}'
    finalizers:
      - machine.machine.openshift.io
  spec:
    providerSpec:
      value:
        apiVersion: machine.openshift.io/v1alpha1
        kind: OpenstackProviderSpec
        cloudName: openstack
        cloudsSecret:
          name: openstack-cloud-credentials
        userDataSecret:
          name: worker-user-data
        flavor: m1.small
        image: rhcos
        keyName: ops
        networks:
          - subnets:
              - filter:
                  name: machines-subnet
        securityGroups:
          - name: workers
  status:
    phase: Provisioning
    lastUpdated: 2026-01-01T00:00:01Z
    conditions:
      - type: Drainable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: InstanceExists
        status: "False"
        lastTransitionTime: 2026-01-01T00:00:00Z
        reason: InstanceNotCreated
        message: No server has been created.
        severity: Warning
      - type: Reconciled
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:01Z
      - type: Terminable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
others: []
cloud:
  servers: []
  ports: []
  trunks: []
  volumes: []
  floatingIps: []
  members: []
