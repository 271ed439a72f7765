# Recording and alerting rules for any job that exports Observatory's metrics. See server/docs/prometheus.md.
groups:
  - name: observatory-records
    rules:
      # Seconds a second: the number of threads that are in this phase on average.
      - record: job_phase:observatory_phase_self_seconds:rate5m
        expr: sum by (job, phase) (rate(observatory_phase_self_seconds_total[5m]))
      - record: job_phase:observatory_phase_self_share:ratio_rate5m
        expr: |
          (job_phase:observatory_phase_self_seconds:rate5m unless on (job, phase) observatory_phase_idle_seconds_total)
            / on (job) group_left ()
          (sum by (job) (
            job_phase:observatory_phase_self_seconds:rate5m unless on (job, phase) observatory_phase_idle_seconds_total
          ) > 0)
      # The three parts of self time. Their series stay after profiling is switched off, when no part is known.
      - record: job_phase:observatory_phase_computing_seconds:rate5m
        expr: |
          sum by (job, phase) (
            rate(observatory_phase_computing_seconds_total[5m])
              and on (job, instance) rate(observatory_cpu_profiled_seconds_total[5m]) > 0
          )
      - record: job_phase:observatory_phase_blocked_seconds:rate5m
        expr: |
          sum by (job, phase) (
            rate(observatory_phase_blocked_seconds_total[5m])
              and on (job, instance) rate(observatory_cpu_profiled_seconds_total[5m]) > 0
          )
      - record: job_phase:observatory_phase_preempted_seconds:rate5m
        expr: |
          sum by (job, phase) (
            rate(observatory_phase_preempted_seconds_total[5m])
              and on (job, instance) rate(observatory_cpu_profiled_seconds_total[5m]) > 0
          )
      - record: job_phase:observatory_phase_calls:rate5m
        expr: sum by (job, phase) (rate(observatory_phase_calls_total[5m]))
      # The comparison drops the NaN of a phase with no call in the window. The second form reads native histograms.
      - record: job_phase:observatory_phase_duration_seconds:p99_rate5m
        expr: |
          histogram_quantile(0.99, sum by (job, phase, le) (rate(observatory_phase_duration_seconds_bucket[5m]))) >= 0
            or
          histogram_quantile(0.99, sum by (job, phase) (rate(observatory_phase_duration_seconds[5m]))) >= 0
      - record: job_phase:observatory_phase_over_budget_calls:ratio_rate5m
        expr: |
          sum by (job, phase) (rate(observatory_phase_over_budget_calls_total[5m]))
            /
          (sum by (job, phase) (
            rate(observatory_phase_duration_seconds_count[5m])
              or histogram_count(rate(observatory_phase_duration_seconds[5m]))
          ) > 0)
      # Of one process, since the sum over a job grows whenever the job does.
      - record: instance_phase:observatory_phase_heap_live_bytes:sum
        expr: sum by (job, instance, phase) (observatory_phase_heap_live_bytes)

  - name: observatory-alerts
    rules:
      - alert: ObservatoryPhaseStalled
        expr: observatory_phase_stalled_threads > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} has {{ $value }} thread(s) in "{{ $labels.phase }}" past its budget'
          description: The threads view of its /stats page shows what each one is inside.
      # The 99th percentile is over the budget when more than 1% of calls are. Counting them needs no interpolation.
      - alert: ObservatoryP99OverBudget
        expr: job_phase:observatory_phase_over_budget_calls:ratio_rate5m > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value | humanizePercentage }} of "{{ $labels.phase }}" calls in {{ $labels.job }} are over budget'
          description: Compare the self time of the phases inside it with an earlier window.
      # The lowest point of each of three half hours is well above the one before. A cache levels off, and a spike falls.
      - alert: ObservatoryHeapGrowing
        expr: |
          min_over_time(instance_phase:observatory_phase_heap_live_bytes:sum[30m])
              > 32 * 1024 * 1024 + min_over_time(instance_phase:observatory_phase_heap_live_bytes:sum[30m] offset 30m)
            and
          min_over_time(instance_phase:observatory_phase_heap_live_bytes:sum[30m] offset 30m)
              > 32 * 1024 * 1024 + min_over_time(instance_phase:observatory_phase_heap_live_bytes:sum[30m] offset 1h)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: 'The memory that "{{ $labels.phase }}" holds in {{ $labels.instance }} keeps growing'
          description: The Memory tab of its /stats page has the functions that allocated it.
      # A kind has no series until it first happens, and increase() does not see a series appear.
      # repeat_limit is ordinary recursion, which needs no remedy.
      - alert: ObservatoryProblem
        expr: |
          increase(observatory_problems_total{kind!="repeat_limit"}[15m]) > 0
            or
          (observatory_problems_total{kind!="repeat_limit"}
            unless last_over_time(observatory_problems_total[15m] offset 15m))
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} reports the problem {{ $labels.kind }}'
          description: Its /stats page names the culprit and the remedy.
