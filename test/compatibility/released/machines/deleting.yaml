end: gone
boots: 0
api: openshift
at: 1767225812500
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
    resourceVersion: "52"
    annotations:
      machine.openshift.io/instance-state: ACTIVE
      openstack-resourceId: 31646230-5400-4dbb-86df-4bbab04812d2
      machineq.io/record: '{"v":1,"owner":{"namespace":"openshift-machine-api","name":"worker-1","uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","cluster":"openshift-machine-api-demo"},"uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","chain":7,"notBefore":1767225872490,"seen":"5ff278f99242","claim":"c2e2b215e831c185","inherited":true,"openUntil":1767225750180,"cloud":{"authUrl":"https://cloud.test/identity/v3","region":"RegionOne","projectId":"b595c0494335d462fa31923dcb7e4f71","credentials":{"namespace":"openshift-machine-api","secret":"openstack-cloud-credentials","cloudName":"openstack"}},"footprint":{"ports":["worker-1-0"],"volumes":["worker-1-root","worker-1-data"],"floatingIps":["198.18.0.50"],"trunks":true},"attempt":{"id":"41886b74","stage":"booted","fields":{"additionalBlockDevices":"174e7b8b","flavor":"30829d72","floatingIP":"46506c41","image":"187ff53d","keyName":"145d8954","networks":"0cc1ec67","rootVolume":"cad76202","securityGroups":"a9795249","serverMetadata":"2c2e3ac0","tags":"a7bdd998","trunk":"b5bea41b","userDataSecret":"32c055d3"},"ports":[{"id":"8ea712ab-09df-4a57-82bf-197a6ad50c3a","mac":"fa:16:3e:60:d0:e4"}],"volumeIds":["9f0a05e7-08d1-4b4a-83e1-f33f9d7b87a3","cc0cb5bd-acd9-404a-8e08-37ef4410170c"],"serverId":"31646230-5400-4dbb-86df-4bbab04812d2"},"server":{"status":"ACTIVE","zone":"nova","flavor":"m1.small","addresses":[{"ip":"10.0.0.2"},{"ip":"198.18.0.50","floating":true}]},"provisionedAt":1767225630400,"joined":true,"drain":{"since":1767225810190,"controlPlane":true,"ended":"finished"},"hold":{"cause":{"code":"ServerDeleting","message":"Nova is deleting server 31646230-5400-4dbb-86df-4bbab04812d2 (ACTIVE). If this lasts, an administrator must check its host."},"since":1767225812490,"tries":0}}'
    finalizers:
      - machine.machine.openshift.io
    deletionTimestamp: 2026-01-01T00:03:30Z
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
        rootVolume:
          sourceUUID: rhcos
          diskSize: 25
        additionalBlockDevices:
          - name: data
            sizeGiB: 5
            storage:
              type: Volume
        trunk: true
        tags:
          - blue
        serverMetadata:
          team: shop
        floatingIP: 198.18.0.50
    providerID: openstack:///31646230-5400-4dbb-86df-4bbab04812d2
  status:
    phase: Deleting
    lastUpdated: 2026-01-01T00:03:30Z
    conditions:
      - type: Drainable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: Drained
        status: "True"
        message: Drain finished successfully
        lastTransitionTime: 2026-01-01T00:03:32Z
      - type: InstanceExists
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:02Z
      - type: InstanceHealthy
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:30Z
      - type: Reconciled
        status: "True"
        lastTransitionTime: 2026-01-01T00:03:32Z
      - type: SpecApplied
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:30Z
      - type: Terminable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
    addresses:
      - type: InternalIP
        address: 10.0.0.2
      - type: ExternalIP
        address: 198.18.0.50
      - type: Hostname
        address: worker-1
      - type: InternalDNS
        address: worker-1
    nodeRef:
      kind: Node
      name: worker-1
others:
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-1
      uid: 22568dc0-68d2-4071-885e-850543eccf06
      creationTimestamp: 2026-01-01T00:00:06Z
      resourceVersion: "40"
      labels:
        node-role.kubernetes.io/control-plane: ""
    spec:
      providerID: openstack:///31646230-5400-4dbb-86df-4bbab04812d2
      unschedulable: true
    status:
      conditions:
        - type: Ready
          status: "True"
cloud:
  servers:
    - id: 31646230-5400-4dbb-86df-4bbab04812d2
      name: worker-1
      description: Created by cluster-api-provider-openstack cluster openshift-machine-api-demo [machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74]
      tags:
        - blue
        - cluster-api-provider-openstack
        - openshift-machine-api-demo
        - machineq1:75ea4f93af16b24e8421f0a6
        - machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74
      metadata:
        team: shop
      status: ACTIVE
      taskState: deleting
      portIds:
        - 8ea712ab-09df-4a57-82bf-197a6ad50c3a
      volumeIds:
        - cc0cb5bd-acd9-404a-8e08-37ef4410170c
        - 9f0a05e7-08d1-4b4a-83e1-f33f9d7b87a3
  ports:
    - id: 8ea712ab-09df-4a57-82bf-197a6ad50c3a
      name: worker-1-0
      description: Created by cluster-api-provider-openstack cluster openshift-machine-api-demo [machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74]
      tags:
        - blue
        - cluster-api-provider-openstack
        - machineq1:75ea4f93af16b24e8421f0a6
        - openshift-machine-api-demo
      mac_address: fa:16:3e:60:d0:e4
  trunks:
    - id: d8cfeb9b-2574-4403-87de-39b623e8792c
      name: worker-1-0
      description: Created by cluster-api-provider-openstack cluster openshift-machine-api-demo [machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74]
      tags:
        - blue
        - cluster-api-provider-openstack
        - machineq1:75ea4f93af16b24e8421f0a6
        - openshift-machine-api-demo
      port_id: 8ea712ab-09df-4a57-82bf-197a6ad50c3a
  volumes:
    - id: cc0cb5bd-acd9-404a-8e08-37ef4410170c
      name: worker-1-root
      description: Root volume for worker-1
      metadata:
        machineq: machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74
      size: 25
      status: in-use
    - id: 9f0a05e7-08d1-4b4a-83e1-f33f9d7b87a3
      name: worker-1-data
      description: Additional block device for worker-1
      metadata:
        machineq: machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74
      size: 5
      status: in-use
  floatingIps:
    - id: b5677fb5-8f41-491b-8f00-883ba7ab3d1a
      description: Created by cluster-api-provider-openstack cluster openshift-machine-api-demo [machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74]
      tags: []
      floating_ip_address: 198.18.0.50
      port_id: 8ea712ab-09df-4a57-82bf-197a6ad50c3a
  members: []
