end: Failed
boots: 0
api: openshift
at: 1767225630180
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
    generation: 2
    resourceVersion: "19"
    annotations:
      machineq.io/record: '{"v":1,"owner":{"namespace":"openshift-machine-api","name":"worker-1","uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","cluster":"openshift-machine-api-demo"},"uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","chain":5,"seen":"524fbbfae311","claim":"28143011dfd7e437","cloud":{"authUrl":"https://cloud.test/identity/v3","region":"RegionOne","projectId":"b595c0494335d462fa31923dcb7e4f71","credentials":{"namespace":"openshift-machine-api","secret":"openstack-cloud-credentials","cloudName":"openstack"}},"footprint":{"ports":["worker-1-0"],"volumes":[],"floatingIps":[],"trunks":false},"attempt":{"id":"41886b74","stage":"booted","bootAt":1767225600220,"fields":{"flavor":"30829d72","image":"187ff53d","keyName":"145d8954","networks":"0cc1ec67","securityGroups":"a9795249","userDataSecret":"32c055d3"},"ports":[{"id":"8ea712ab-09df-4a57-82bf-197a6ad50c3a","mac":"fa:16:3e:60:d0:e4"}],"volumeIds":[],"serverId":"fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d"},"server":{"status":"ERROR","zone":"nova","flavor":"m1.small","addresses":[{"ip":"10.0.0.2"}],"unhealthy":{"code":"ServerError","message":"Server fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d is in ERROR: The host is down. (code 500)","requestId":"req-05c8f141-3987-4a17-81dd-36f6d6b00c8d"}},"provisionedAt":1767225604210,"failure":{"cause":{"code":"ServerError","message":"Server fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d is in ERROR: The host is down. (code 500)","requestId":"req-05c8f141-3987-4a17-81dd-36f6d6b00c8d"},"since":1767225630160,"tries":1},"owed":[{"v":1,"id":"b221ed8cebb0","kind":"failed","machine":{"api":"openshift","namespace":"openshift-machine-api","name":"worker-1","uid":"83c4fecd-ac92-42e7-8902-a504d53375a5"},"step":"poll","cause":{"code":"ServerError","message":"Server fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d is in ERROR: The host is down. (code 500)","requestId":"req-05c8f141-3987-4a17-81dd-36f6d6b00c8d"},"since":1767225630160,"at":1767225630160,"tries":1,"serverId":"fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d","cloud":{"authUrl":"https://cloud.test/identity/v3","region":"RegionOne","projectId":"b595c0494335d462fa31923dcb7e4f71"}}]}'
      machine.openshift.io/instance-state: Unknown
      openstack-resourceId: fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d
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
    providerID: openstack:///fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d
  status:
    phase: Failed
    lastUpdated: 2026-01-01T00:00:30Z
    conditions:
      - type: Drainable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: InstanceExists
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: InstanceHealthy
        status: "False"
        reason: ServerError
        message: "Server fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d is in ERROR: The host is down. (code 500)"
        severity: Warning
        lastTransitionTime: 2026-01-01T00:00:30Z
      - type: Reconciled
        status: "False"
        reason: ServerError
        message: "Server fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d is in ERROR: The host is down. (code 500). Remove the cause of the fault. Then redrive or replace a Failed Machine; a Running one recovers by itself. See docs/runbook.md#servererror"
        severity: Error
        lastTransitionTime: 2026-01-01T00:00:30Z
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
    errorReason: CreateError
    errorMessage: "Server fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d is in ERROR: The host is down. (code 500)"
others: []
cloud:
  servers:
    - id: fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d
      name: worker-1
      description: Created by cluster-api-provider-openstack cluster openshift-machine-api-demo [machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74]
      tags:
        - cluster-api-provider-openstack
        - openshift-machine-api-demo
        - machineq1:75ea4f93af16b24e8421f0a6
        - machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74
      metadata: {}
      status: ERROR
      taskState: null
      fault: The host is down.
      portIds:
        - 8ea712ab-09df-4a57-82bf-197a6ad50c3a
      volumeIds: []
  ports:
    - id: 8ea712ab-09df-4a57-82bf-197a6ad50c3a
      name: worker-1-0
      description: Created by cluster-api-provider-openstack cluster openshift-machine-api-demo [machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74]
      tags:
        - cluster-api-provider-openstack
        - machineq1:75ea4f93af16b24e8421f0a6
        - openshift-machine-api-demo
      mac_address: fa:16:3e:60:d0:e4
  trunks: []
  volumes: []
  floatingIps: []
  members: []
