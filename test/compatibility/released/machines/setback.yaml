end: Provisioned
boots: 1
api: openshift
at: 1767226083400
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
    resourceVersion: "122"
    annotations:
      machineq.io/record: '{"v":1,"owner":{"namespace":"openshift-machine-api","name":"worker-1","uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","cluster":"openshift-machine-api-demo"},"uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","chain":53,"hops":1,"notBefore":1767226083380,"seen":"514baf1c7497","claim":"c8cc3ac96d470af6","cloud":{"authUrl":"https://cloud.test/identity/v3","region":"RegionOne","projectId":"b595c0494335d462fa31923dcb7e4f71","credentials":{"namespace":"openshift-machine-api","secret":"openstack-cloud-credentials","cloudName":"openstack"}},"footprint":{"ports":["worker-1-0"],"volumes":["worker-1-root","worker-1-data"],"floatingIps":[],"trunks":false},"attempt":{"id":"338c95a3","stage":"clearing","fields":{"additionalBlockDevices":"174e7b8b","flavor":"30829d72","image":"187ff53d","keyName":"145d8954","networks":"0cc1ec67","rootVolume":"cad76202","securityGroups":"a9795249","userDataSecret":"32c055d3"},"ports":[],"volumeIds":[]},"setback":{"cause":{"code":"VolumeError","message":"Cinder could not make volume worker-1-root (5ae16aee-84f0-4090-85a8-0ee07c1eb47c)."},"since":1767225602430,"tries":9},"noticed":["560a8a6aa523"]}'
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
        message: Cinder could not make volume worker-1-root (5ae16aee-84f0-4090-85a8-0ee07c1eb47c).
        lastTransitionTime: 2026-01-01T00:06:59Z
      - type: Reconciled
        status: "False"
        reason: VolumeError
        message: Cinder could not make volume worker-1-root (5ae16aee-84f0-4090-85a8-0ee07c1eb47c). An administrator must check Cinder's back end. Retries go on. See docs/runbook.md#volumeerror
        severity: Warning
        lastTransitionTime: 2026-01-01T00:00:00Z
      - type: Terminable
        status: "True"
        lastTransitionTime: 2026-01-01T00:00:00Z
others: []
cloud:
  servers: []
  ports: []
  trunks: []
  volumes:
    - id: 5ae16aee-84f0-4090-85a8-0ee07c1eb47c
      name: worker-1-root
      description: Root volume for worker-1
      metadata:
        machineq: machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:338c95a3
      size: 25
      status: deleting
    - id: a9cd15ef-cfd1-4e7c-889a-f375350d25f0
      name: worker-1-data
      description: Additional block device for worker-1
      metadata:
        machineq: machineq1:2c17497eab43:75ea4f93af16b24e8421f0a6:338c95a3
      size: 5
      status: deleting
  floatingIps: []
  members: []
