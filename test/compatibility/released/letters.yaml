stuck:
  v: 1
  id: 7bf7e157b5c9
  kind: stuck
  machine:
    api: openshift
    namespace: openshift-machine-api
    name: worker-1
    uid: 83c4fecd-ac92-42e7-8902-a504d53375a5
  step: create
  cause:
    code: QuotaExceeded
    message: "Nova answered HTTP 403 when asked to boot the server: Quota exceeded for cores."
  since: 1767225600250
  at: 1767226080720
  tries: 10
  cloud:
    authUrl: https://cloud.test/identity/v3
    region: RegionOne
    projectId: b595c0494335d462fa31923dcb7e4f71
failed with a server:
  v: 1
  id: b221ed8cebb0
  kind: failed
  machine:
    api: openshift
    namespace: openshift-machine-api
    name: worker-1
    uid: 83c4fecd-ac92-42e7-8902-a504d53375a5
  step: poll
  cause:
    code: ServerError
    message: "Server fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d is in ERROR: The host is down. (code 500)"
    requestId: req-05c8f141-3987-4a17-81dd-36f6d6b00c8d
  since: 1767225630160
  at: 1767225630160
  tries: 1
  serverId: fa779c9f-0a05-4e70-88d1-b4a3e1f33f9d
  cloud:
    authUrl: https://cloud.test/identity/v3
    region: RegionOne
    projectId: b595c0494335d462fa31923dcb7e4f71
failed:
  v: 1
  id: bb8aeb5454a3
  kind: failed
  machine:
    api: openshift
    namespace: openshift-machine-api
    name: worker-1
    uid: 83c4fecd-ac92-42e7-8902-a504d53375a5
  step: create
  cause:
    code: InvalidConfiguration
    message: 'flavor: no flavor matches "absent".'
  since: 1767225600160
  at: 1767225600160
  tries: 1
stuck namespace:
  v: 1
  id: 37d25e14cd7e
  kind: stuck
  step: poll
  cause:
    code: FailureBrake
    message: More than 3 and more than 20% of the 5 joined Machines on cloud "openstack-cloud-credentials/openstack" lost their servers within 10 minutes. The cloud may be wrong, so no more are failed.
  since: 1767225630200
  at: 1767225630200
  tries: 0
  namespace: openshift-machine-api
  cloud:
    authUrl: https://cloud.test/identity/v3
    region: RegionOne
    projectId: b595c0494335d462fa31923dcb7e4f71
poison:
  v: 1
  id: 4d0caea98d95
  kind: poison
  step: create
  cause:
    code: UnreadableMessage
    message: "A message of 8 bytes on the create queue cannot be read: it is not JSON."
  since: 1767225600000
  at: 1767225600000
  tries: 1
moved:
  v: 1
  kind: wake
  machine:
    api: openshift
    namespace: openshift-machine-api
    name: worker-1
  why: change
  try: 0
