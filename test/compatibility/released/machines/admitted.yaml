end: Provisioned
boots: 1
api: openshift
at: 1767225600040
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
    resourceVersion: "7"
    annotations:
      machineq.io/record: '{"v":1,"owner":{"namespace":"openshift-machine-api","name":"worker-1","uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","cluster":"openshift-machine-api-demo"},"uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","chain":1,"notBefore":1767225600030,"hops":1,"seen":"11453f90e9ca"}'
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
others: []
cloud:
  servers: []
  ports: []
  trunks: []
  volumes: []
  floatingIps: []
  members: []
