# For promtool test rules. Each alert is silent after 9 minutes, and fires after 25.
rule_files: [../../chart/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="sluice-node", instance="a"}', values: 1x9 0x20}
      - {series: 'up{job="other", instance="a"}', values: 0x30}
    alert_rule_test:
      - {alertname: SluiceDown, eval_time: 9m}
      - alertname: SluiceDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice-node, instance: a}
            exp_annotations: {summary: 'Prometheus cannot reach sluice-node at a.'}
  - interval: 1m
    input_series:
      - {series: 'sluice_requests_total{gateway="n/g", route="n/bad", code="200"}', values: 0+540x30}
      - {series: 'sluice_requests_total{gateway="n/g", route="n/bad", code="503"}', values: 0x9 60+60x20}
      - {series: 'sluice_requests_total{gateway="n/g", route="n/good", code="200"}', values: 0+6000x30}
      - {series: 'sluice_requests_total{gateway="n/g", route="n/good", code="500"}', values: 0+60x30}
      - {series: 'sluice_requests_total{gateway="n/g", route="n/quiet", code="500"}', values: 0+1x30}
    alert_rule_test:
      - {alertname: SluiceRouteFailing, eval_time: 9m}
      - alertname: SluiceRouteFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, gateway: n/g, route: n/bad}
            exp_annotations: {summary: 'Route n/bad on n/g answers 10% of requests with 5xx.'}
  - interval: 1m
    input_series:
      - {series: 'sluice_backend_endpoints{instance="a", backend="n/web", port="80", state="healthy"}', values: 0x30}
      - {series: 'sluice_backend_endpoints{instance="b", backend="n/web", port="80", state="healthy"}', values: 2x9 0x20}
    alert_rule_test:
      - {alertname: SluiceBackendDown, eval_time: 9m}
      - alertname: SluiceBackendDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, backend: n/web, port: "80"}
            exp_annotations: {summary: 'No node has a healthy endpoint of n/web:80.'}
  - interval: 1m
    input_series:
      - {series: 'sluice_certificate_expiry_timestamp_seconds{gateway="n/g", listener="old"}', values: 605100x30}
      - {series: 'sluice_certificate_expiry_timestamp_seconds{gateway="n/g", listener="new"}', values: 5000000x30}
    alert_rule_test:
      - {alertname: SluiceCertificateExpiring, eval_time: 9m}
      - alertname: SluiceCertificateExpiring
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, gateway: n/g, listener: old}
            exp_annotations: {summary: 'A certificate of n/g (old) expires within a week, or has expired.'}
  - interval: 1m
    input_series:
      - {series: 'sluice_objects_in_error{kind="HTTPRoute"}', values: 2x30}
      - {series: 'sluice_objects_in_error{kind="Gateway"}', values: 0x30}
    alert_rule_test:
      - {alertname: SluiceObjectsInError, eval_time: 9m}
      - alertname: SluiceObjectsInError
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, kind: HTTPRoute}
            exp_annotations: {summary: '2 objects of kind HTTPRoute are not served as written. Their status says why.'}
  - interval: 1m
    input_series:
      - {series: 'sluice_files_in_error{instance="a"}', values: 0x9 2x20}
    alert_rule_test:
      - {alertname: SluiceFilesInError, eval_time: 9m}
      - alertname: SluiceFilesInError
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 'a cannot load 2 manifest files, and would not start again. Its log says why.'}
  - interval: 1m
    input_series:
      - {series: 'sluice_unavailable_ports{instance="a"}', values: 0x9 2x20}
    alert_rule_test:
      - {alertname: SluicePortUnavailable, eval_time: 9m}
      - alertname: SluicePortUnavailable
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: 'a cannot listen on 2 addresses. Its log says why.'}
  - interval: 1m
    input_series:
      - {series: 'sluice_shed_connections_total{instance="a"}', values: 7x9 8+1x20}
    alert_rule_test:
      - {alertname: SluiceOverloaded, eval_time: 9m}
      - alertname: SluiceOverloaded
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 'a closes connections to stay within its memory or connection limit.'}
  - interval: 1m
    input_series:
      - {series: 'sluice_panics_total{instance="a"}', values: 0x19 1x10}
    alert_rule_test:
      - {alertname: SluicePanicked, eval_time: 9m}
      - alertname: SluicePanicked
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 'a survived a panic. Its log has the stack.'}
  - interval: 1m
    input_series:
      - {series: 'sluice_access_log_dropped_total{instance="a"}', values: 7x9 8+1x20}
    alert_rule_test:
      - {alertname: SluiceAccessLogDropping, eval_time: 9m}
      - alertname: SluiceAccessLogDropping
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 'a drops lines of its access log.'}
  - interval: 1m
    input_series:
      - {series: 'sluice_controller_leader{instance="a"}', values: 0x30}
      - {series: 'sluice_controller_leader{instance="b"}', values: 1x9 0x20}
    alert_rule_test:
      - {alertname: SluiceNoLeader, eval_time: 9m}
      - alertname: SluiceNoLeader
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'No controller holds the Lease, so status, addresses and renewed certificates wait.'}
