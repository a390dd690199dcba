# Run by `.ci/run rules`. Each case counts the firing alerts of one name.
rule_files: [../../infra/prometheus-rules.yaml]
evaluation_interval: 1m
tests:
  - name: an alert follows each problem, though its letter stays
    interval: 1m
    input_series:
      - series: machineq_machines{phase="Running"}
        values: 3+0x30
      - series: machineq_open_problems{reason="LoginFailed"}
        values: _x5 1+0x9 stale
      - series: machineq_open_problems{reason="ServerError"}
        values: _x10 1+0x2 stale
      - series: machineq_queue_messages{queue="dead-letter",state="ready"}
        values: 0+0x4 1+0x25
    promql_expr_test:
      - expr: &firing count(ALERTS{alertname="MachineqDeadLetters",alertstate="firing"}) or vector(0)
        eval_time: 4m
        exp_samples: [{ value: 0 }]
      - { expr: *firing, eval_time: 5m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 11m, exp_samples: [{ value: 2 }] }
      - { expr: *firing, eval_time: 14m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 16m, exp_samples: [{ value: 0 }] }

  - name: a problem is not over while nothing is counted
    interval: 1m
    input_series:
      - series: machineq_machines{phase="Running"}
        values: 3+0x4 stale _x54 3+0x5
      - series: machineq_open_problems{reason="LoginFailed"}
        values: 1+0x4 stale
    promql_expr_test:
      - expr: &firing count(ALERTS{alertname="MachineqDeadLetters",alertstate="firing"}) or vector(0)
        eval_time: 4m
        exp_samples: [{ value: 1 }]
      - { expr: *firing, eval_time: 6m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 59m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 61m, exp_samples: [{ value: 0 }] }

  - name: counts that are missing are an alert of their own
    interval: 1m
    input_series:
      - series: machineq_machines{phase="Running"}
        values: 3+0x4 stale _x14 0+0x5
    promql_expr_test:
      - expr: &firing count(ALERTS{alertname="MachineqFleetUnknown",alertstate="firing"}) or vector(0)
        eval_time: 7m
        exp_samples: [{ value: 0 }]
      - { expr: *firing, eval_time: 11m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 21m, exp_samples: [{ value: 0 }] }

  - name: the first poison letter and the next are raised for a while, even beside a problem
    interval: 1m
    input_series:
      - series: machineq_open_problems{reason="LoginFailed"}
        values: 1+0x90
      - series: machineq_letters_total{kind="poison",code="UnreadableMessage"}
        values: _x25 1+0x29 2+0x35
    promql_expr_test:
      - expr: &firing count(ALERTS{alertname="MachineqStrayLetters",alertstate="firing"}) or vector(0)
        eval_time: 24m
        exp_samples: [{ value: 0 }]
      - { expr: *firing, eval_time: 28m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 50m, exp_samples: [{ value: 0 }] }
      - { expr: *firing, eval_time: 58m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 80m, exp_samples: [{ value: 0 }] }

  - name: a message that the queue moved is raised for a while
    interval: 1m
    input_series:
      - series: machineq_queue_messages{queue="dead-letter",state="ready"}
        values: 2+0x29 3+0x30
    promql_expr_test:
      - expr: &firing count(ALERTS{alertname="MachineqStrayLetters",alertstate="firing"}) or vector(0)
        eval_time: 29m
        exp_samples: [{ value: 0 }]
      - { expr: *firing, eval_time: 33m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 55m, exp_samples: [{ value: 0 }] }

  - name: a problem's letter is no stray, nor is one that is being read
    interval: 1m
    input_series:
      - series: machineq_queue_messages{queue="dead-letter",state="ready"}
        values: 0+0x29 1+0x29 0 1+0x30
      - series: machineq_queue_messages{queue="dead-letter",state="in_flight"}
        values: 0+0x59 1 0+0x30
      - series: machineq_open_problems{reason="LoginFailed"}
        values: _x31 1+0x2 stale
    promql_expr_test:
      - expr: &firing count(ALERTS{alertname="MachineqStrayLetters",alertstate="firing"}) or vector(0)
        eval_time: 33m
        exp_samples: [{ value: 0 }]
      - { expr: *firing, eval_time: 49m, exp_samples: [{ value: 0 }] }
      - { expr: *firing, eval_time: 82m, exp_samples: [{ value: 0 }] }

  - name: one failed delivery is raised for a while
    interval: 1m
    input_series:
      - series: machineq_delivery_failures_total{queue="poll"}
        values: 0+0x4 1+0x30
    promql_expr_test:
      - expr: &firing count(ALERTS{alertname="MachineqDeliveriesFailing",alertstate="firing"}) or vector(0)
        eval_time: 4m
        exp_samples: [{ value: 0 }]
      - { expr: *firing, eval_time: 6m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 30m, exp_samples: [{ value: 0 }] }

  - name: a receiver that stays dead
    interval: 1m
    input_series:
      - series: machineq_notification_failures_total{receiver="webhook"}
        values: 1+2x10 21+0x10
    promql_expr_test:
      - expr: &firing count(ALERTS{alertname="MachineqNotificationsFailing",alertstate="firing"}) or vector(0)
        eval_time: 3m
        exp_samples: [{ value: 0 }]
      - { expr: *firing, eval_time: 8m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 18m, exp_samples: [{ value: 0 }] }

  - name: a forwarder that falls silent, comes back, and vanishes
    interval: 1m
    input_series:
      - series: machineq_forwarder_heartbeat_timestamp_seconds
        values: 0+60x5 300+0x9 960+60x4 stale
    promql_expr_test:
      - expr: &firing count(ALERTS{alertname="MachineqForwarderSilent",alertstate="firing"}) or vector(0)
        eval_time: 7m
        exp_samples: [{ value: 0 }]
      - { expr: *firing, eval_time: 12m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 17m, exp_samples: [{ value: 0 }] }
      - { expr: *firing, eval_time: 25m, exp_samples: [{ value: 1 }] }

  - name: queues that cannot be read
    interval: 1m
    input_series:
      - series: machineq_queue_up{queue="poll"}
        values: 1 0+0x9 1+0x5
    promql_expr_test:
      - expr: &firing count(ALERTS{alertname="MachineqQueueUnavailable",alertstate="firing"}) or vector(0)
        eval_time: 3m
        exp_samples: [{ value: 0 }]
      - { expr: *firing, eval_time: 8m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 12m, exp_samples: [{ value: 0 }] }

  - name: a backlog, which dead letters are not
    interval: 1m
    input_series:
      - series: machineq_queue_messages{queue="create",state="ready"}
        values: 200+0x14 0+0x5
      - series: machineq_queue_messages{queue="dead-letter",state="ready"}
        values: 200+0x20
    promql_expr_test:
      - expr: &firing count(ALERTS{alertname="MachineqBacklog",alertstate="firing"}) or vector(0)
        eval_time: 5m
        exp_samples: [{ value: 0 }]
      - { expr: *firing, eval_time: 12m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 16m, exp_samples: [{ value: 0 }] }

  - name: a cloud that mostly fails
    interval: 1m
    input_series:
      - series: machineq_cloud_call_duration_seconds_count{service="Nova",status="503"}
        values: 0+9x15 135+0x15
      - series: machineq_cloud_call_duration_seconds_count{service="Nova",status="200"}
        values: 0+1x30
    promql_expr_test:
      - expr: &firing count(ALERTS{alertname="MachineqCloudFailing",alertstate="firing"}) or vector(0)
        eval_time: 5m
        exp_samples: [{ value: 0 }]
      - { expr: *firing, eval_time: 14m, exp_samples: [{ value: 1 }] }
      - { expr: *firing, eval_time: 25m, exp_samples: [{ value: 0 }] }

  - name: servers that become slow
    interval: 1m
    input_series:
      - series: machineq_time_to_phase_seconds_bucket{phase="Provisioned",le="480"}
        values: 0+1x10 10+0x20
      - series: machineq_time_to_phase_seconds_bucket{phase="Provisioned",le="600"}
        values: 0+1x30
      - series: machineq_time_to_phase_seconds_bucket{phase="Provisioned",le="+Inf"}
        values: 0+1x30
    promql_expr_test:
      - expr: &firing count(ALERTS{alertname="MachineqSlowProvisioning",alertstate="firing"}) or vector(0)
        eval_time: 9m
        exp_samples: [{ value: 0 }]
      - { expr: *firing, eval_time: 25m, exp_samples: [{ value: 1 }] }
