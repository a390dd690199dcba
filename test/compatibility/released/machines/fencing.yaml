end: Provisioned
boots: 1
api: openshift
at: 1767225721090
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
    generation: 1
    resourceVersion: "21"
    annotations:
      machineq.io/record: '{"v":1,"owner":{"namespace":"openshift-machine-api","name":"worker-1","uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","cluster":"openshift-machine-api-demo"},"uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","chain":8,"notBefore":1767225731080,"seen":"dde967640983","claim":"996134d660dc8571","openUntil":1767225720240,"cloud":{"authUrl":"https://cloud.test/identity/v3","region":"RegionOne","projectId":"b595c0494335d462fa31923dcb7e4f71","credentials":{"namespace":"openshift-machine-api","secret":"openstack-cloud-credentials","cloudName":"openstack"}},"footprint":{"ports":["worker-1-0"],"volumes":[],"floatingIps":[],"trunks":true},"attempt":{"id":"41886b74","stage":"fencing","bootAt":1767225600240,"fields":{"flavor":"30829d72","image":"187ff53d","keyName":"145d8954","networks":"0cc1ec67","securityGroups":"a9795249","trunk":"b5bea41b","userDataSecret":"32c055d3"},"ports":[{"id":"8ea712ab-09df-4a57-82bf-197a6ad50c3a","mac":"fa:16:3e:60:d0:e4"}],"volumeIds":[],"trunkFenced":true},"hold":{"cause":{"code":"BootUnconfirmed","message":"It is not known whether Nova took the boot. Watching for the server before trying again."},"since":1767225647420,"tries":0},"setback":{"cause":{"code":"CloudUnavailable","message":"Cannot reach Nova at https://cloud.test to boot the server: no answer within 45 s."},"since":1767225645260,"tries":1},"unseenBoot":true}'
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
        trunk: true
  status:
    phase: Provisioning
    lastUpdated: 2026-01-01T00:00:00Z
    conditions:
      - type: Drainable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: InstanceExists
        status: Unknown
        reason: ErrorCheckingProvider
        message: It is not known whether Nova took the boot. Watching for the server before trying again.
        lastTransitionTime: 2026-01-01T00:00:45Z
      - type: Reconciled
        status: "False"
        reason: BootUnconfirmed
        message: "It is not known whether Nova took the boot. Watching for the server before trying again. The last try ended with: Cannot reach Nova at https://cloud.test to boot the server: no answer within 45 s. This settles by itself. If it recurs, check Nova and any proxy in front of it. See docs/runbook.md#bootunconfirmed"
        severity: Warning
        lastTransitionTime: 2026-01-01T00:00:45Z
      - type: Terminable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
others: []
cloud:
  servers: []
  ports:
    - id: 8ea712ab-09df-4a57-82bf-197a6ad50c3a
      name: worker-1-0
      description: Created by cluster-api-provider-openstack cluster openshift-machine-api-demo [machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74]
      tags:
        - cluster-api-provider-openstack
        - machineq1:75ea4f93af16b24e8421f0a6
        - openshift-machine-api-demo
      mac_address: fa:16:3e:60:d0:e4
  trunks:
    - id: 36a5f328-1430-411d-8fd7-e437defa779c
      name: worker-1-0
      description: Created by cluster-api-provider-openstack cluster openshift-machine-api-demo [machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74]
      tags:
        - cluster-api-provider-openstack
        - machineq1:75ea4f93af16b24e8421f0a6
        - openshift-machine-api-demo
      port_id: 8ea712ab-09df-4a57-82bf-197a6ad50c3a
  volumes: []
  floatingIps: []
  members: []
