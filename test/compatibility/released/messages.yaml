wake change:
  queue: create
  message:
    v: 1
    kind: wake
    machine:
      api: openshift
      namespace: openshift-machine-api
      name: worker-1
    why: change
    try: 0
wake continue:
  queue: create
  message:
    v: 1
    kind: wake
    machine:
      api: openshift
      namespace: openshift-machine-api
      name: worker-1
    why: continue
    chain: 1
    try: 0
survey:
  queue: poll
  message:
    v: 1
    kind: survey
    api: openshift
    namespace: openshift-machine-api
    credentials:
      namespace: openshift-machine-api
      secret: openstack-cloud-credentials
      cloudName: openstack
    full: false
    at: 1767225602550
wake survey:
  queue: poll
  message:
    v: 1
    kind: wake
    machine:
      api: openshift
      namespace: openshift-machine-api
      name: worker-1
    why: survey
    try: 0
wake report:
  queue: poll
  message:
    v: 1
    kind: wake
    machine:
      api: openshift
      namespace: openshift-machine-api
      name: worker-1
    why: report
    try: 0
wake again:
  queue: poll
  message:
    v: 1
    kind: wake
    machine:
      api: openshift
      namespace: openshift-machine-api
      name: worker-1
    why: continue
    try: 1
wake overdue:
  queue: poll
  message:
    v: 1
    kind: wake
    machine:
      api: openshift
      namespace: openshift-machine-api
      name: worker-1
    why: overdue
    try: 0
capacity:
  queue: poll
  message:
    v: 1
    kind: capacity
    template:
      api: openshift
      namespace: openshift-machine-api
      name: workers
wake report with a node:
  queue: poll
  message:
    v: 1
    kind: wake
    machine:
      api: openshift
      namespace: openshift-machine-api
      name: worker-1
    why: report
    try: 0
    node: worker-1
survey in full:
  queue: poll
  message:
    v: 1
    kind: survey
    api: openshift
    namespace: openshift-machine-api
    credentials:
      namespace: openshift-machine-api
      secret: openstack-cloud-credentials
      cloudName: openstack
    full: true
    at: 1767226200000
heartbeat:
  queue: poll
  message:
    v: 1
    kind: heartbeat
