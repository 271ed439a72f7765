# For `promtool test rules`.
rule_files:
  - ../../docker/rules.yml
evaluation_interval: 1m

tests:
  - name: shares are of one job's self time, over all its instances and paths, through a restart
    interval: 1m
    input_series:
      - series: observatory_phase_self_seconds_total{job="api", instance="a", phase="parse", path="parse"}
        values: 0+30x10
      - series: observatory_phase_self_seconds_total{job="api", instance="b", phase="parse", path="load/parse"}
        values: 600+15x7 15+15x2
      - series: observatory_phase_self_seconds_total{job="api", instance="b", phase="load", path="load"}
        values: 600+15x7 15+15x2
      - { series: 'observatory_phase_self_seconds_total{job="api", instance="a", phase="epoll", path="epoll"}', values: 0+30x10 }
      - { series: 'observatory_phase_idle_seconds_total{job="api", instance="a", phase="epoll", path="epoll"}', values: 0+30x10 }
      - series: observatory_phase_self_seconds_total{job="batch", instance="c", phase="parse", path="parse"}
        values: 0+120x10
      - series: observatory_phase_self_seconds_total{job="idle", instance="d", phase="parse", path="parse"}
        values: 5+0x10
      - series: observatory_phase_calls_total{job="api", instance="a", phase="parse", path="parse"}
        values: 0+120x10
      - series: observatory_phase_calls_total{job="api", instance="b", phase="parse", path="load/parse"}
        values: 600+60x7 60+60x2
    promql_expr_test:
      - expr: round(100 * job_phase:observatory_phase_self_share:ratio_rate5m)
        eval_time: 10m
        exp_samples:
          - { labels: '{job="api", phase="parse"}', value: 75 }
          - { labels: '{job="api", phase="load"}', value: 25 }
          - { labels: '{job="batch", phase="parse"}', value: 100 }
      - expr: round(1000 * job_phase:observatory_phase_calls:rate5m)
        eval_time: 10m
        exp_samples:
          - { labels: '{job="api", phase="parse"}', value: 3000 }

  - name: the parts of self time are those that were measured, and absent where none was
    interval: 1m
    input_series:
      - { series: 'observatory_phase_self_seconds_total{job="api", instance="on", phase="get", path="get"}', values: 0+60x10 }
      - { series: 'observatory_phase_computing_seconds_total{job="api", instance="on", phase="get", path="get"}', values: 0+6x10 }
      - { series: 'observatory_phase_computing_seconds_total{job="api", instance="off again", phase="put", path="put"}', values: 5+0x10 }
      - { series: 'observatory_phase_blocked_seconds_total{job="api", instance="off again", phase="put", path="put"}', values: 5+0x10 }
      - { series: 'observatory_phase_blocked_seconds_total{job="api", instance="on", phase="get", path="get"}', values: 0+30x10 }
      - { series: 'observatory_phase_preempted_seconds_total{job="api", instance="on", phase="get", path="get"}', values: 0+12x10 }
      - { series: 'observatory_cpu_profiled_seconds_total{job="api", instance="on"}', values: 0+60x10 }
      - { series: 'observatory_phase_self_seconds_total{job="api", instance="off again", phase="get", path="get"}', values: 90+60x10 }
      - { series: 'observatory_phase_blocked_seconds_total{job="api", instance="off again", phase="get", path="get"}', values: 9+0x10 }
      - { series: 'observatory_phase_preempted_seconds_total{job="api", instance="off again", phase="get", path="get"}', values: 0+0x10 }
      - { series: 'observatory_cpu_profiled_seconds_total{job="api", instance="off again"}', values: 20+0x10 }
      - { series: 'observatory_phase_self_seconds_total{job="api", instance="never", phase="get", path="get"}', values: 0+60x10 }
    promql_expr_test:
      - expr: round(100 * job_phase:observatory_phase_computing_seconds:rate5m)
        eval_time: 10m
        exp_samples:
          - { labels: '{job="api", phase="get"}', value: 10 }
      - expr: round(100 * job_phase:observatory_phase_blocked_seconds:rate5m)
        eval_time: 10m
        exp_samples:
          - { labels: '{job="api", phase="get"}', value: 50 }
      - expr: round(100 * job_phase:observatory_phase_preempted_seconds:rate5m)
        eval_time: 10m
        exp_samples:
          - { labels: '{job="api", phase="get"}', value: 20 }

  - name: the 99th percentile merges instances, and is absent for an idle phase
    interval: 1m
    input_series:
      - { series: 'observatory_phase_duration_seconds_bucket{job="api", instance="a", phase="get", le="1"}', values: 0+98x10 }
      - { series: 'observatory_phase_duration_seconds_bucket{job="api", instance="a", phase="get", le="2"}', values: 0+98x10 }
      - { series: 'observatory_phase_duration_seconds_bucket{job="api", instance="a", phase="get", le="+Inf"}', values: 0+98x10 }
      - { series: 'observatory_phase_duration_seconds_bucket{job="api", instance="b", phase="get", le="1"}', values: 0+0x10 }
      - { series: 'observatory_phase_duration_seconds_bucket{job="api", instance="b", phase="get", le="2"}', values: 0+2x10 }
      - { series: 'observatory_phase_duration_seconds_bucket{job="api", instance="b", phase="get", le="+Inf"}', values: 0+2x10 }
      - { series: 'observatory_phase_duration_seconds_bucket{job="api", instance="b", phase="idle", le="1"}', values: 3+0x10 }
      - { series: 'observatory_phase_duration_seconds_bucket{job="api", instance="b", phase="idle", le="+Inf"}', values: 3+0x10 }
    promql_expr_test:
      - expr: round(1000 * job_phase:observatory_phase_duration_seconds:p99_rate5m)
        eval_time: 10m
        exp_samples:
          - { labels: '{job="api", phase="get"}', value: 1500 }

  - name: a stall fires while it lasts, and one seen by a single scrape does not
    interval: 1m
    input_series:
      - { series: 'observatory_phase_stalled_threads{job="api", instance="a", phase="get"}', values: 0 2 2 2 0 }
      - { series: 'observatory_phase_stalled_threads{job="api", instance="b", phase="get"}', values: 0 0 1 0 0 }
    alert_rule_test:
      - { alertname: ObservatoryPhaseStalled, eval_time: 1m }
      - alertname: ObservatoryPhaseStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, job: api, instance: a, phase: get }
            exp_annotations:
              summary: a has 2 thread(s) in "get" past its budget
              description: The threads view of its /stats page shows what each one is inside.
      - { alertname: ObservatoryPhaseStalled, eval_time: 4m }

  - name: more than one call in a hundred over budget fires
    interval: 1m
    input_series:
      - { series: 'observatory_phase_over_budget_calls_total{job="api", instance="a", phase="get"}', values: 0+20x20 }
      - { series: 'observatory_phase_duration_seconds_count{job="api", instance="a", phase="get"}', values: 0+1000x20 }
      - { series: 'observatory_phase_over_budget_calls_total{job="api", instance="a", phase="put"}', values: 0+9x20 }
      - { series: 'observatory_phase_duration_seconds_count{job="api", instance="a", phase="put"}', values: 0+1000x20 }
    alert_rule_test:
      - { alertname: ObservatoryP99OverBudget, eval_time: 9m }
      - alertname: ObservatoryP99OverBudget
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, job: api, phase: get }
            exp_annotations:
              summary: 2% of "get" calls in api are over budget
              description: Compare the self time of the phases inside it with an earlier window.

  - name: a problem fires when it first appears and when it recurs, but not after missed scrapes
    interval: 1m
    input_series:
      - series: observatory_problems_total{job="api", instance="a", kind="nan_value"}
        values: _x5 1+0x19 stale _x4 1+0x19 2+0x20
    alert_rule_test:
      - { alertname: ObservatoryProblem, eval_time: 4m }
      - alertname: ObservatoryProblem
        eval_time: 5m
        exp_alerts: &problem
          - exp_labels: { severity: warning, job: api, instance: a, kind: nan_value }
            exp_annotations:
              summary: a reports the problem nan_value
              description: Its /stats page names the culprit and the remedy.
      - { alertname: ObservatoryProblem, eval_time: 22m }
      - { alertname: ObservatoryProblem, eval_time: 42m }
      - { alertname: ObservatoryProblem, eval_time: 51m, exp_alerts: *problem }
      - { alertname: ObservatoryProblem, eval_time: 68m }

  - name: ordinary recursion fires nothing, when it first appears or as it goes on
    interval: 1m
    input_series:
      - { series: 'observatory_problems_total{job="api", instance="a", kind="repeat_limit"}', values: _x5 1+100x30 }
    alert_rule_test:
      - { alertname: ObservatoryProblem, eval_time: 5m }
      - { alertname: ObservatoryProblem, eval_time: 30m }

  - name: a heap that keeps growing fires, and a cache that fills, a spike and a sawtooth do not
    interval: 5m
    input_series:
      - { series: 'observatory_phase_heap_live_bytes{job="api", instance="a", phase="leak"}', values: 0+10000000x40 }
      - series: 'observatory_phase_heap_live_bytes{job="api", instance="a", phase="cache"}'
        values: 0+100000000x6 600000000x34
      - series: 'observatory_phase_heap_live_bytes{job="api", instance="a", phase="spike"}'
        values: 0x20 900000000x3 0x16
      - series: 'observatory_phase_heap_live_bytes{job="api", instance="a", phase="batch"}'
        values: 0+90000000x9 0+90000000x9 0+90000000x9 0+90000000x9
    alert_rule_test:
      - { alertname: ObservatoryHeapGrowing, eval_time: 80m }
      - alertname: ObservatoryHeapGrowing
        eval_time: 130m
        exp_alerts:
          - exp_labels: { severity: warning, job: api, instance: a, phase: leak }
            exp_annotations:
              summary: The memory that "leak" holds in a keeps growing
              description: The Memory tab of its /stats page has the functions that allocated it.
