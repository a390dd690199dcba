end: Provisioned
boots: 0
api: openshift
at: 1767225600250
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
    resourceVersion: "11"
    annotations:
      machineq.io/record: '{"v":1,"owner":{"namespace":"openshift-machine-api","name":"worker-1","uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","cluster":"openshift-machine-api-demo"},"uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","chain":2,"hops":2,"notBefore":1767225610230,"seen":"524fbbfae311","claim":"28143011dfd7e437","cloud":{"authUrl":"https://cloud.test/identity/v3","region":"RegionOne","projectId":"b595c0494335d462fa31923dcb7e4f71","credentials":{"namespace":"openshift-machine-api","secret":"openstack-cloud-credentials","cloudName":"openstack"}},"footprint":{"ports":["worker-1-0"],"volumes":[],"floatingIps":[],"trunks":false},"attempt":{"id":"41886b74","stage":"booting","fields":{"flavor":"30829d72","image":"187ff53d","keyName":"145d8954","networks":"0cc1ec67","securityGroups":"a9795249","userDataSecret":"32c055d3"},"ports":[{"id":"8ea712ab-09df-4a57-82bf-197a6ad50c3a","mac":"fa:16:3e:60:d0:e4"}],"volumeIds":[],"bootAt":1767225600220},"openUntil":1767225720220}'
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
    lastUpdated: 2026-01-01T00:00:00Z
    conditions:
      - type: Drainable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: InstanceExists
        status: "False"
        reason: InstanceNotCreated
        message: No server has been created.
        severity: Warning
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: Reconciled
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: Terminable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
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
      status: BUILD
      taskState: scheduling
      portIds: []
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
