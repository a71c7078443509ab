# A Prometheus rule file, which is also the spec of the chart's PrometheusRule.
groups:
  - name: sluice
    rules:
      - alert: SluiceDown
        expr: up{job=~"sluice-(node|controller)"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Prometheus cannot reach {{ $labels.job }} at {{ $labels.instance }}.'
      - alert: SluiceRouteFailing
        expr: |-
          (sum by (gateway, route) (rate(sluice_requests_total{route!="", code=~"5.."}[5m])) > 0.02)
          / sum by (gateway, route) (rate(sluice_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'Route {{ $labels.route }} on {{ $labels.gateway }} answers {{ $value | humanizePercentage }} of requests with 5xx.'
      - alert: SluiceBackendDown
        expr: max by (backend, port) (sluice_backend_endpoints{state="healthy"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'No node has a healthy endpoint of {{ $labels.backend }}:{{ $labels.port }}.'
      - alert: SluiceCertificateExpiring
        expr: min by (gateway, listener) (sluice_certificate_expiry_timestamp_seconds) - time() < 604800
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'A certificate of {{ $labels.gateway }} ({{ or $labels.listener "for backends" }}) expires within a week, or has expired.'
      - alert: SluiceObjectsInError
        expr: max by (kind) (sluice_objects_in_error) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} objects of kind {{ $labels.kind }} are not served as written. Their status says why.'
      - alert: SluiceFilesInError
        expr: sluice_files_in_error > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} cannot load {{ $value }} manifest files, and would not start again. Its log says why.'
      - alert: SluicePortUnavailable
        expr: sluice_unavailable_ports > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} cannot listen on {{ $value }} addresses. Its log says why.'
      - alert: SluiceOverloaded
        expr: increase(sluice_shed_connections_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} closes connections to stay within its memory or connection limit.'
      - alert: SluicePanicked
        expr: increase(sluice_panics_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} survived a panic. Its log has the stack.'
      - alert: SluiceAccessLogDropping
        expr: increase(sluice_access_log_dropped_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} drops lines of its access log.'
      - alert: SluiceNoLeader
        expr: max(sluice_controller_leader) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'No controller holds the Lease, so status, addresses and renewed certificates wait.'
