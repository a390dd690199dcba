end: Provisioned
boots: 1
api: openshift
at: 1767226080740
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
    resourceVersion: "33"
    annotations:
      machineq.io/record: '{"v":1,"owner":{"namespace":"openshift-machine-api","name":"worker-1","uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","cluster":"openshift-machine-api-demo"},"uid":"83c4fecd-ac92-42e7-8902-a504d53375a5","chain":12,"notBefore":1767226320053,"seen":"524fbbfae311","claim":"028762d98fe9e3de","cloud":{"authUrl":"https://cloud.test/identity/v3","region":"RegionOne","projectId":"b595c0494335d462fa31923dcb7e4f71","credentials":{"namespace":"openshift-machine-api","secret":"openstack-cloud-credentials","cloudName":"openstack"}},"footprint":{"ports":["worker-1-0"],"volumes":[],"floatingIps":[],"trunks":false},"attempt":{"id":"41886b74","stage":"preparing","fields":{"flavor":"30829d72","image":"187ff53d","keyName":"145d8954","networks":"0cc1ec67","securityGroups":"a9795249","userDataSecret":"32c055d3"},"ports":[{"id":"8ea712ab-09df-4a57-82bf-197a6ad50c3a","mac":"fa:16:3e:60:d0:e4"}],"volumeIds":[]},"hold":{"cause":{"code":"QuotaExceeded","message":"Nova answered HTTP 403 when asked to boot the server: Quota exceeded for cores."},"since":1767225600250,"tries":10},"noticed":["7bf7e157b5c9"]}'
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
        status: "False"
        reason: QuotaExceeded
        message: "Nova answered HTTP 403 when asked to boot the server: Quota exceeded for cores. Raise the quota or free some of it. Retries go on. See docs/runbook.md#quotaexceeded"
        severity: Warning
        lastTransitionTime: 2026-01-01T00:00:00Z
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
  trunks: []
  volumes: []
  floatingIps: []
  members: []
