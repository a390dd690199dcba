# Alerts for machineq. With several installations, add your own label to each aggregation.
groups:
  - name: machineq
    rules:
      - alert: MachineqForwarderSilent
        expr: >-
          time() - max(machineq_forwarder_heartbeat_timestamp_seconds) > 180
          or absent(machineq_forwarder_heartbeat_timestamp_seconds)
        for: 2m
        annotations:
          summary: New Machines go unnoticed. Check the pod and the API server.
      # While nothing is counted, it stays as it was.
      - alert: MachineqDeadLetters
        expr: >-
          max by (reason) (machineq_open_problems) > 0
          or (max by (reason) (ALERTS{alertname="MachineqDeadLetters"}) and on () absent(machineq_machines))
        annotations:
          summary: A problem is open, {{ $labels.reason }}. Run "machineq status".
      - alert: MachineqFleetUnknown
        expr: absent(machineq_machines)
        for: 5m
        annotations:
          summary: Machines and problems are not being counted. Check the pod and the API server.
      # A counter's first value is no increase. What a queue itself moves shows only in the depth.
      - alert: MachineqStrayLetters
        expr: >-
          sum(increase(machineq_letters_total{kind="poison"}[20m])) > 0
          or sum(machineq_letters_total{kind="poison"} unless machineq_letters_total{kind="poison"} offset 20m)
          or (
          max(sum without (state) (machineq_queue_messages{queue="dead-letter"}))
          > max(sum without (state) (machineq_queue_messages{queue="dead-letter"} offset 20m))
          unless on () max_over_time(machineq_open_problems[25m])
          )
        for: 2m
        annotations:
          summary: A dead letter has come that no open problem accounts for. Run "machineq dlq list".
      - alert: MachineqDeliveriesFailing
        expr: sum by (queue) (increase(machineq_delivery_failures_total[20m])) > 0
        annotations:
          summary: A message was not handled, and will be delivered again. Read the log.
      - alert: MachineqNotificationsFailing
        expr: sum by (receiver) (increase(machineq_notification_failures_total[5m])) > 0
        for: 5m
        annotations:
          summary: Notices of problems are not delivered. Look for "Cannot notify" in the log.
      - alert: MachineqQueueUnavailable
        expr: min(machineq_queue_up) == 0 or sum(rate(machineq_queue_send_failures_total[2m])) > 0
        for: 5m
        annotations:
          summary: The queues cannot be used. The log names the cause.
      - alert: MachineqBacklog
        expr: max by (queue) (machineq_queue_messages{queue!="dead-letter",state="ready"}) > 100
        for: 10m
        annotations:
          summary: Work arrives faster than it is done. Check the cloud's speed, then --concurrency.
      - alert: MachineqCloudFailing
        expr: >-
          sum by (service) (rate(machineq_cloud_call_duration_seconds_count{status=~"none|401|429|5.."}[5m]))
          / sum by (service) (rate(machineq_cloud_call_duration_seconds_count[5m])) > 0.5
        for: 10m
        annotations:
          summary: Most calls to an OpenStack service fail. Retries go on.
      - alert: MachineqSlowProvisioning
        expr: >-
          histogram_quantile(0.9,
          sum by (le) (rate(machineq_time_to_phase_seconds_bucket{phase="Provisioned"}[30m]))) > 480
        annotations:
          summary: Servers take over 8 minutes, and a health check may act at 10.
