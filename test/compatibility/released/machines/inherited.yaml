end: Running
boots: 0
api: openshift
at: 1767225755760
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
    annotations:
      openstack-resourceId: 1733f0f0-6262-4422-89a4-98e576cf6f50
      machine.openshift.io/instance-state: ACTIVE
      machineq.io/record: '{"v":1,"owner":{"namespace":"openshift-machine-api","name":"worker-1","uid":"e62698a6-7ad3-4626-8a0a-d6d7130a6d3f","cluster":"openshift-machine-api-demo"},"uid":"e62698a6-7ad3-4626-8a0a-d6d7130a6d3f","chain":2,"hops":2,"notBefore":1767225755750,"seen":"847ac43ccb22","inherited":true,"epoch":1767225754000,"joined":true,"cloud":{"authUrl":"https://cloud.test/identity/v3","region":"RegionOne","projectId":"b595c0494335d462fa31923dcb7e4f71","credentials":{"namespace":"openshift-machine-api","secret":"openstack-cloud-credentials","cloudName":"openstack"}},"openUntil":1767225755570,"footprint":{"ports":["worker-1-0"],"volumes":["worker-1-root","worker-1-data"],"floatingIps":[],"trunks":true},"attempt":{"id":"22b4314f","stage":"booted","fields":{"additionalBlockDevices":"8fce33fd","flavor":"30829d72","image":"187ff53d","keyName":"145d8954","networks":"0cc1ec67","rootVolume":"ec0e65ca","securityGroups":"a9795249","trunk":"b5bea41b","userDataSecret":"32c055d3"},"ports":[{"id":"547f3d8f-b571-43fa-834c-effc5000ada0","mac":"fa:16:3e:9b:68:ca"}],"volumeIds":["15d055b2-7832-40d2-84d3-cc0cb5bdacd9","5d4a53b3-a8b9-460d-80e4-8ea712ab09df"],"serverId":"1733f0f0-6262-4422-89a4-98e576cf6f50"},"server":{"status":"ACTIVE","zone":"nova","flavor":"m1.small","addresses":[{"ip":"10.0.0.2"}]}}'
    finalizers:
      - machine.machine.openshift.io
    uid: e62698a6-7ad3-4626-8a0a-d6d7130a6d3f
    creationTimestamp: 2026-01-01T00:00:04Z
    generation: 1
    resourceVersion: "17"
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
        rootVolume:
          sourceUUID: rhcos
          diskSize: 1
        additionalBlockDevices:
          - name: data
            sizeGiB: 1
            storage:
              type: Volume
    providerID: openstack:///1733f0f0-6262-4422-89a4-98e576cf6f50
  status:
    phase: Running
    lastUpdated: 2026-01-01T00:00:04Z
    conditions:
      - type: Drainable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:04Z
      - type: InstanceExists
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:04Z
      - type: Reconciled
        status: "True"
        lastTransitionTime: 2026-01-01T00:02:35Z
      - type: Terminable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:04Z
    nodeRef:
      kind: Node
      name: worker-1
others:
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-1
      uid: b7261496-d04a-4ea2-8695-8ddddd82e41e
      creationTimestamp: 2026-01-01T00:00:04Z
      resourceVersion: "7"
    spec:
      providerID: openstack:///1733f0f0-6262-4422-89a4-98e576cf6f50
    status:
      conditions:
        - type: Ready
          status: "True"
cloud:
  servers:
    - id: 1733f0f0-6262-4422-89a4-98e576cf6f50
      name: worker-1
      description: null
      tags:
        - cluster-api-provider-openstack
        - openshift-machine-api-demo
      metadata: {}
      status: ACTIVE
      taskState: null
      portIds:
        - 547f3d8f-b571-43fa-834c-effc5000ada0
      volumeIds:
        - 5d4a53b3-a8b9-460d-80e4-8ea712ab09df
        - 15d055b2-7832-40d2-84d3-cc0cb5bdacd9
  ports:
    - id: 547f3d8f-b571-43fa-834c-effc5000ada0
      name: worker-1-0
      description: Created by cluster-api-provider-openstack cluster openshift-machine-api-demo
      tags:
        - cluster-api-provider-openstack
        - openshift-machine-api-demo
      mac_address: fa:16:3e:9b:68:ca
  trunks:
    - id: 71f6dc75-2f67-4514-850c-7591942c2f4e
      name: worker-1-0
      description: Created by cluster-api-provider-openstack cluster openshift-machine-api-demo
      tags:
        - cluster-api-provider-openstack
        - openshift-machine-api-demo
      port_id: 547f3d8f-b571-43fa-834c-effc5000ada0
  volumes:
    - id: 5d4a53b3-a8b9-460d-80e4-8ea712ab09df
      name: worker-1-root
      description: Root volume for worker-1
      metadata: {}
      size: 1
      status: in-use
    - id: 15d055b2-7832-40d2-84d3-cc0cb5bdacd9
      name: worker-1-data
      description: Additional block device for worker-1
      metadata: {}
      size: 1
      status: in-use
  floatingIps: []
  members: []
