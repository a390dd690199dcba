end: Provisioned
boots: 0
api: machineqmachine
at: 1767225610900
projectId: b595c0494335d462fa31923dcb7e4f71
machine:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: MachineqMachine
  metadata:
    name: worker-1
    namespace: openshift-machine-api
    labels:
      cluster.x-k8s.io/cluster-name: demo
    ownerReferences:
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        name: worker-1-owner
        uid: 41886b74-25c8-40a0-8bce-8c24b39d7173
        controller: true
    uid: 7d94289b-68ca-4547-8f3d-8fb5713fa34c
    creationTimestamp: 2026-01-01T00:00:00Z
    generation: 2
    resourceVersion: "28"
    annotations:
      machineq.io/record: '{"v":1,"owner":{"namespace":"openshift-machine-api","name":"worker-1","uid":"7d94289b-68ca-4547-8f3d-8fb5713fa34c","cluster":"openshift-machine-api-demo"},"uid":"7d94289b-68ca-4547-8f3d-8fb5713fa34c","chain":7,"notBefore":1767226210780,"seen":"d42114b3433a","claim":"7ed9e51eec509bc4","cloud":{"authUrl":"https://cloud.test/identity/v3","region":"RegionOne","projectId":"b595c0494335d462fa31923dcb7e4f71","credentials":{"namespace":"openshift-machine-api","secret":"openstack-cloud-credentials","cloudName":"openstack"}},"footprint":{"ports":["worker-1-0"],"volumes":[],"floatingIps":[],"trunks":false,"balancers":["k8s-clusterapi-cluster-openshift-machine-api-demo-kubeapi"]},"attempt":{"id":"16aa5d00","stage":"booted","bootAt":1767225600230,"fields":{"flavor":"38f55095","image":"7d23dd6b","sshKeyName":"145d8954"},"ports":[{"id":"9f0a05e7-08d1-4b4a-83e1-f33f9d7b87a3","mac":"fa:16:3e:fa:77:9c"}],"volumeIds":[],"serverId":"e8792c7d-550e-4590-8cf5-1733f0f06262"},"server":{"status":"ACTIVE","zone":"nova","flavor":"m1.small","addresses":[{"ip":"10.0.0.2"}]},"provisionedAt":1767225604260,"ingressReady":true}'
    finalizers:
      - machineqmachine.infrastructure.cluster.x-k8s.io
  spec:
    flavor:
      filter:
        name: m1.small
    image:
      filter:
        name: rhcos
    sshKeyName: ops
    providerID: openstack:///e8792c7d-550e-4590-8cf5-1733f0f06262
  status:
    conditions:
      - type: APIServerIngressReady
        status: "False"
        reason: LoadBalancerMemberError
        message: Load balancer k8s-clusterapi-cluster-openshift-machine-api-demo-kubeapi is PENDING_UPDATE.
        observedGeneration: 2
        lastTransitionTime: 2026-01-01T00:00:04Z
      - type: InstanceHealthy
        status: "True"
        reason: Ready
        message: ""
        observedGeneration: 2
        lastTransitionTime: 2026-01-01T00:00:04Z
      - type: InstanceReady
        status: "True"
        reason: Ready
        message: ""
        observedGeneration: 2
        lastTransitionTime: 2026-01-01T00:00:04Z
      - type: Paused
        status: "False"
        reason: NotPaused
        message: ""
        observedGeneration: 2
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: Ready
        status: "True"
        reason: Ready
        message: ""
        observedGeneration: 2
        lastTransitionTime: 2026-01-01T00:00:04Z
      - type: Reconciled
        status: "False"
        reason: DependencyNotReady
        message: Load balancer k8s-clusterapi-cluster-openshift-machine-api-demo-kubeapi is PENDING_UPDATE.
        observedGeneration: 2
        lastTransitionTime: 2026-01-01T00:00:04Z
      - type: SpecApplied
        status: "True"
        reason: Ready
        message: ""
        observedGeneration: 2
        lastTransitionTime: 2026-01-01T00:00:00Z
    instanceID: e8792c7d-550e-4590-8cf5-1733f0f06262
    instanceState: ACTIVE
    addresses:
      - type: InternalIP
        address: 10.0.0.2
      - type: InternalDNS
        address: worker-1
    ready: true
    initialization:
      provisioned: true
others:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Machine
    metadata:
      name: worker-1-owner
      namespace: openshift-machine-api
      labels:
        cluster.x-k8s.io/cluster-name: demo
        cluster.x-k8s.io/control-plane: ""
      finalizers:
        - machine.cluster.x-k8s.io
      uid: 41886b74-25c8-40a0-8bce-8c24b39d7173
      creationTimestamp: 2026-01-01T00:00:00Z
      generation: 2
      resourceVersion: "23"
    spec:
      clusterName: demo
      bootstrap:
        dataSecretName: worker-bootstrap
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: MachineqMachine
        name: worker-1
      providerID: openstack:///e8792c7d-550e-4590-8cf5-1733f0f06262
cloud:
  servers:
    - id: e8792c7d-550e-4590-8cf5-1733f0f06262
      name: worker-1
      description: Created by cluster-api-provider-openstack cluster openshift-machine-api-demo [machineq1:2c17497eab43:7da67ef67e65196e95ba90c9:16aa5d00]
      tags:
        - machineq1:7da67ef67e65196e95ba90c9
        - machineq1:2c17497eab43:7da67ef67e65196e95ba90c9:16aa5d00
      metadata: {}
      status: ACTIVE
      taskState: null
      portIds:
        - 9f0a05e7-08d1-4b4a-83e1-f33f9d7b87a3
      volumeIds: []
  ports:
    - id: 9f0a05e7-08d1-4b4a-83e1-f33f9d7b87a3
      name: worker-1-0
      description: Created by cluster-api-provider-openstack cluster openshift-machine-api-demo [machineq1:2c17497eab43:7da67ef67e65196e95ba90c9:16aa5d00]
      tags:
        - machineq1:7da67ef67e65196e95ba90c9
      mac_address: fa:16:3e:fa:77:9c
  trunks: []
  volumes: []
  floatingIps: []
  members:
    - name: k8s-clusterapi-cluster-openshift-machine-api-demo-kubeapi-6443-worker-1
      tags:
        - machineq1:2c17497eab43:7da67ef67e65196e95ba90c9:16aa5d00
      address: 10.0.0.2
      protocol_port: 6443
