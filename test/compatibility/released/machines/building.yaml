end: Provisioned
boots: 0
api: openshift
at: 1767225602550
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
    resourceVersion: "14"
    annotations:
      machineq.io/record: '{"v":1,"owner":{"namespace":"openshift-machine-api","name":"worker-1","uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","cluster":"openshift-machine-api-demo"},"uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","chain":4,"notBefore":1767225662540,"seen":"11453f90e9ca","claim":"96268732b625db7c","cloud":{"authUrl":"https://cloud.test/identity/v3","region":"RegionOne","projectId":"b595c0494335d462fa31923dcb7e4f71","credentials":{"namespace":"openshift-machine-api","secret":"openstack-cloud-credentials","cloudName":"openstack"}},"footprint":{"ports":["worker-1-0"],"volumes":["worker-1-root","worker-1-data"],"floatingIps":["198.18.0.50"],"trunks":true},"attempt":{"id":"41886b74","stage":"booted","bootAt":1767225602510,"fields":{"additionalBlockDevices":"174e7b8b","flavor":"30829d72","floatingIP":"46506c41","image":"187ff53d","keyName":"145d8954","networks":"0cc1ec67","rootVolume":"cad76202","securityGroups":"a9795249","serverMetadata":"2c2e3ac0","tags":"a7bdd998","trunk":"b5bea41b","userDataSecret":"32c055d3"},"ports":[{"id":"8ea712ab-09df-4a57-82bf-197a6ad50c3a","mac":"fa:16:3e:60:d0:e4"}],"volumeIds":["cc0cb5bd-acd9-404a-8e08-37ef4410170c","9f0a05e7-08d1-4b4a-83e1-f33f9d7b87a3"],"serverId":"31646230-5400-4dbb-86df-4bbab04812d2"},"hold":{"cause":{"code":"ServerBuilding","message":"Nova is building the server."},"since":1767225602540,"tries":0},"server":{"status":"BUILD","addresses":[],"flavor":"m1.small"}}'
      machine.openshift.io/instance-state: BUILD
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
        status: "False"
        reason: VolumePending
        message: Volume worker-1-root (cc0cb5bd-acd9-404a-8e08-37ef4410170c) is creating.
        severity: Info
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: Terminable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
others: []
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
      status: BUILD
      taskState: scheduling
      portIds: []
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
      status: reserved
    - id: 9f0a05e7-08d1-4b4a-83e1-f33f9d7b87a3
      name: worker-1-data
      description: Additional block device for worker-1
      metadata:
        machineq: machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74
      size: 5
      status: reserved
  floatingIps:
    - id: b5677fb5-8f41-491b-8f00-883ba7ab3d1a
      description: Created by cluster-api-provider-openstack cluster openshift-machine-api-demo [machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:41886b74]
      tags: []
      floating_ip_address: 198.18.0.50
      port_id: 8ea712ab-09df-4a57-82bf-197a6ad50c3a
  members: []
