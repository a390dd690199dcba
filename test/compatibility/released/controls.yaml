freeze:
  apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    namespace: openshift-machine-api
    name: machineq-controls
    annotations:
      machineq.io/controls: '{"v":1,"freezes":[{"cloud":"openstack","reason":"Upgrade","since":1767225600000}],"brakes":{},"outages":{}}'
    uid: 83c4fecd-ac92-42e7-8902-a504d53375a5
    creationTimestamp: 2026-01-01T00:00:00Z
    resourceVersion: "6"
  spec:
    holderIdentity: ""
    leaseDurationSeconds: 1
    acquireTime: 2026-01-01T00:00:00.000000Z
    renewTime: 2026-01-01T00:00:00.000000Z
released:
  apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    namespace: openshift-machine-api
    name: machineq-controls
    annotations:
      machineq.io/controls: '{"v":1,"freezes":[],"brakes":{},"outages":{},"released":true}'
    uid: 83c4fecd-ac92-42e7-8902-a504d53375a5
    creationTimestamp: 2026-01-01T00:00:00Z
    resourceVersion: "6"
  spec:
    holderIdentity: ""
    leaseDurationSeconds: 1
    acquireTime: 2026-01-01T00:00:00.000000Z
    renewTime: 2026-01-01T00:00:00.000000Z
brake:
  apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    namespace: openshift-machine-api
    name: machineq-controls
    annotations:
      machineq.io/controls: '{"v":1,"freezes":[],"brakes":{"45845c263a5e":{"cloud":"openstack-cloud-credentials/openstack","failed":{"830f95e4-c5b1-4483-8a25-7c4bf6a057e9":1767225630200,"d1bd46a3-6fc8-4902-8c52-883e7570d84d":1767225630200,"e7826226-4011-4a37-8194-071799ece568":1767225630200},"engaged":{"since":1767225630200,"lastHeldAt":1767225630200,"joined":5,"announced":true}}},"outages":{}}'
    uid: 7699bbd8-d2f7-4dcf-8e00-4a093d1b58da
    creationTimestamp: 2026-01-01T00:00:30Z
    resourceVersion: "107"
  spec:
    holderIdentity: ""
    leaseDurationSeconds: 1
    acquireTime: 2026-01-01T00:00:30.210000Z
    renewTime: 2026-01-01T00:00:30.300000Z
brake-waived:
  apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    namespace: openshift-machine-api
    name: machineq-controls
    annotations:
      machineq.io/controls: '{"v":1,"freezes":[],"brakes":{"45845c263a5e":{"cloud":"openstack-cloud-credentials/openstack","failed":{"830f95e4-c5b1-4483-8a25-7c4bf6a057e9":1767225630200,"d1bd46a3-6fc8-4902-8c52-883e7570d84d":1767225630200,"e7826226-4011-4a37-8194-071799ece568":1767225630200},"waivedUntil":1767226230310}},"outages":{}}'
    uid: 7699bbd8-d2f7-4dcf-8e00-4a093d1b58da
    creationTimestamp: 2026-01-01T00:00:30Z
    resourceVersion: "108"
  spec:
    holderIdentity: ""
    leaseDurationSeconds: 1
    acquireTime: 2026-01-01T00:00:30.210000Z
    renewTime: 2026-01-01T00:00:30.310000Z
outage:
  apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    namespace: openshift-machine-api
    name: machineq-controls
    annotations:
      machineq.io/controls: '{"v":1,"freezes":[],"brakes":{},"outages":{"openstack-cloud-credentials/openstack/CloudUnavailable":{"api":"openshift","name":"worker-1","letter":"1d322ca4ad40"}}}'
    uid: a27ec078-0690-4277-849e-0a9f69f897a1
    creationTimestamp: 2026-01-01T00:08:00Z
    resourceVersion: "21"
  spec:
    holderIdentity: ""
    leaseDurationSeconds: 1
    acquireTime: 2026-01-01T00:08:00.900000Z
    renewTime: 2026-01-01T00:08:00.900000Z
lease-held:
  apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    namespace: openshift-machine-api
    name: machineq-controls
    annotations:
      machineq.io/controls: '{"v":1,"freezes":[],"brakes":{},"outages":{},"lease":"held"}'
    uid: 7e6abf19-4bc9-432b-8b7f-bd103215702a
    creationTimestamp: 2026-01-01T00:00:00Z
    resourceVersion: "8"
  spec:
    holderIdentity: ""
    leaseDurationSeconds: 1
    acquireTime: 2026-01-01T00:00:00.040000Z
    renewTime: 2026-01-01T00:00:00.040000Z
lease-lost:
  apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    namespace: openshift-machine-api
    name: machineq-controls
    annotations:
      machineq.io/controls: '{"v":1,"freezes":[],"brakes":{},"lease":"lost","outages":{}}'
    uid: 7e6abf19-4bc9-432b-8b7f-bd103215702a
    creationTimestamp: 2026-01-01T00:00:00Z
    resourceVersion: "10"
  spec:
    holderIdentity: ""
    leaseDurationSeconds: 1
    acquireTime: 2026-01-01T00:00:00.040000Z
    renewTime: 2026-01-01T00:00:10.100000Z
