end: gone
boots: 0
api: openshift
at: 1767225606340
projectId: b595c0494335d462fa31923dcb7e4f71
machine:
  apiVersion: machine.openshift.io/v1beta1
  kind: Machine
  metadata:
    name: worker-1
    namespace: openshift-machine-api
    labels:
      machine.openshift.io/cluster-api-cluster: demo
      machine.openshift.io/region: RegionOne
      machine.openshift.io/zone: nova
      machine.openshift.io/instance-type: m1.small
    uid: 83c4fecd-ac92-42e7-8902-a504d53375a5
    creationTimestamp: 2026-01-01T00:00:00Z
    generation: 3
    resourceVersion: "24"
    annotations:
      machineq.io/record: '{"v":1,"owner":{"namespace":"openshift-machine-api","name":"worker-1","uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","cluster":"openshift-machine-api-demo"},"uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","chain":6,"notBefore":1767225606330,"seen":"7dd489306767","claim":"4a8338646d32291c","cloud":{"authUrl":"https://cloud.test/identity/v3","region":"RegionOne","projectId":"b595c0494335d462fa31923dcb7e4f71","credentials":{"namespace":"openshift-machine-api","secret":"openstack-cloud-credentials","cloudName":"openstack"}},"footprint":{"ports":["worker-1-0"],"volumes":[],"floatingIps":[],"trunks":false},"attempt":{"id":"41886b74","stage":"booted","bootAt":1767225600220,"fields":{"flavor":"30829d72","image":"187ff53d","keyName":"145d8954","networks":"0cc1ec67","securityGroups":"a9795249","userDataSecret":"32c055d3"},"ports":[{"id":"8ea712ab-09df-4a57-82bf-197a6ad50c3a","mac":"fa:16:3e:60:d0:e4"}],"volumeIds":[],"serverId":"fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d"},"server":{"status":"DELETED","zone":"nova","flavor":"m1.small","addresses":[{"ip":"10.0.0.2"}]},"provisionedAt":1767225604210,"cleared":true,"hops":1}'
      machine.openshift.io/instance-state: DELETED
      openstack-resourceId: fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d
    finalizers:
      - machine.machine.openshift.io
    deletionTimestamp: 2026-01-01T00:00:04Z
    deletionGracePeriodSeconds: 0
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
    providerID: openstack:///fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d
  status:
    phase: Deleting
    lastUpdated: 2026-01-01T00:00:04Z
    conditions:
      - type: Drainable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: Drained
        status: "True"
        message: Node drain skipped
        lastTransitionTime: 2026-01-01T00:00:04Z
      - type: InstanceExists
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: InstanceHealthy
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:04Z
      - type: Reconciled
        status: "False"
        reason: ServerDeleting
        message: Nova is deleting server fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d (ACTIVE). If this lasts, an administrator must check its host.
        severity: Info
        lastTransitionTime: 2026-01-01T00:00:04Z
      - type: SpecApplied
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: Terminable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
    addresses:
      - type: InternalIP
        address: 10.0.0.2
      - type: Hostname
        address: worker-1
      - type: InternalDNS
        address: worker-1
others: []
cloud:
  servers: []
  ports: []
  trunks: []
  volumes: []
  floatingIps: []
  members: []
