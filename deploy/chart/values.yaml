# docs/install.md explains these values, and docs/addresses.md the modes.

image:
  repository: sluice
  tag: dev
  # sha256:..., as make push prints it. It takes precedence over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets in Sluice's namespace.
  pullSecrets: []

# debug, info, warn or error.
logLevel: info

# A line of JSON on the node pods' standard output for each request and stream.
accessLog:
  enabled: false
  # Only statuses from 400, failed gRPC calls, and what was cut.
  errorsOnly: false
  # Query strings too, which may hold secrets.
  query: false

# docs/metrics.md. The first two need the Prometheus Operator; labels are for its selectors.
monitoring:
  # In Pool and Node modes this moves port 9901 from 127.0.0.1 to the node's own address.
  podMonitor:
    enabled: false
    labels: {}
    # Such as 30s. Empty leaves it to Prometheus.
    interval: ""
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

gatewayClass:
  # Whether to create the GatewayClass named sluice.
  create: true

addresses:
  # Service: each Gateway gets a LoadBalancer Service.
  # Pool: each Gateway gets an address from the CIDRs below.
  # Node: Gateways share the nodes' own addresses.
  mode: Service
  # Pool mode: CIDRs to hand out.
  pool: []
  # Pool and Service modes: CIDRs that only a Gateway's spec.addresses can ask for.
  staticPool: []
  # Node mode: the ports that listeners may take. A range is written "8000-8999".
  nodePorts: [80, 443]

# Service mode: what each Gateway's Service is created with.
service:
  # LoadBalancer, NodePort or ClusterIP.
  type: LoadBalancer
  annotations: {}
  loadBalancerClass: ""
  # CIDRs of the clients that the load balancer admits. Empty admits all.
  sourceRanges: []
  # SingleStack, PreferDualStack or RequireDualStack.
  ipFamilyPolicy: ""

# The DaemonSet that carries traffic.
node:
  # false drops the eBPF capabilities and every host mount. Pool mode needs true.
  ebpf: true
  # false reaches pods on the same node by TCP, and drops the cgroup mount.
  fastPath: true
  # After SIGTERM a pod serves as usual for the delay, then lets requests finish.
  deregistrationDelaySeconds: 15
  drainTimeoutSeconds: 25
  # How long a new pod must be ready before the one that it replaces is stopped.
  minReadySeconds: 5
  # Nodes that are upgraded at once: a number, or a share such as "10%".
  maxSurge: 1
  # Where SELinux is enforcing, containers are denied eBPF: set {type: spc_t}.
  seLinuxOptions: {}
  # More flags for sluice node, such as --max-streams=256.
  extraArgs: []
  # An upgrade needs room for two pods on a node. A CPU limit also limits the event loops.
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    # Sluice sheds clients to stay within this. With none, a flood could take two fifths of the node's memory.
    limits: {memory: 2Gi}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  podLabels: {}
  podAnnotations: {}

# The Deployment that writes status and assigns addresses. Traffic does not depend on it.
controller:
  replicas: 2
  # true, false, or auto: only if Helm sees two nodes that can run the controller.
  # With one, a budget would hold up that node's drain for ever.
  podDisruptionBudget: auto
  extraArgs: []
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  podLabels: {}
  podAnnotations: {}

# The Job that helm uninstall runs first. Its pod takes the controller's
# resources, scheduling, labels and annotations.
cleanup:
  timeoutSeconds: 120
