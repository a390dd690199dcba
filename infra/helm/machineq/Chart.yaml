# "npm run chart" writes this file, values.schema.json and generated/.
apiVersion: v2
name: machineq
description: Gives each Kubernetes Machine exactly one OpenStack server.
version: 0.1.0
appVersion: 0.1.0
