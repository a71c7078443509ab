# Rendered from deploy/chart by make generate. docs/install.md says how to use it.
apiVersion: v1
kind: Namespace
metadata:
  name: sluice-system
  labels:
    app.kubernetes.io/name: sluice
    # The only level that allows the node pods' capabilities and host mount.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sluice-controller
  namespace: "sluice-system"
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: controller
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sluice-node
  namespace: "sluice-system"
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: node
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: nodereports.sluice.dev
spec:
  group: sluice.dev
  names:
    kind: NodeReport
    listKind: NodeReportList
    plural: nodereports
    singular: nodereport
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.nodeName
      name: Node
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NodeReport says what one of Sluice's node pods serves. The pod writes it when that
          changes, gives it its own name, and owns it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: NodeReportSpec is the whole of a report.
            properties:
              gateways:
                description: The Gateways that have a Placement.
                items:
                  description: ServedGateway is what a node has made of one version
                    of a Gateway and its Placement.
                  properties:
                    elsewhere:
                      description: The on-link addresses that the node is ready for,
                        but is not the holder of.
                      items:
                        type: string
                      type: array
                    gateway:
                      description: GatewayRef names a Gateway.
                      properties:
                        name:
                          type: string
                        namespace:
                          type: string
                      required:
                      - name
                      - namespace
                      type: object
                    generation:
                      format: int64
                      type: integer
                    placementGeneration:
                      format: int64
                      type: integer
                    ports:
                      description: The ports that are open, on every address that
                        is not refused.
                      items:
                        description: Port is a port of a Gateway, which several listeners
                          may share.
                        properties:
                          port:
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                          protocol:
                            description: Protocol defines network protocols supported
                              for things like container ports.
                            enum:
                            - TCP
                            - UDP
                            type: string
                        required:
                        - port
                        - protocol
                        type: object
                      type: array
                    refusedAddresses:
                      items:
                        description: RefusedAddress is a pool address that a node
                          could not take.
                        properties:
                          address:
                            type: string
                          cause:
                            type: string
                        required:
                        - address
                        - cause
                        type: object
                      type: array
                    refusedPorts:
                      items:
                        description: RefusedPort is a port that a node could not take.
                        properties:
                          cause:
                            type: string
                          port:
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                          protocol:
                            description: Protocol defines network protocols supported
                              for things like container ports.
                            enum:
                            - TCP
                            - UDP
                            type: string
                        required:
                        - cause
                        - port
                        - protocol
                        type: object
                      type: array
                    uid:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                    uncertified:
                      description: The Gateway's own listeners for which the node
                        has no valid certificate.
                      items:
                        type: string
                      type: array
                  required:
                  - gateway
                  - generation
                  - placementGeneration
                  - uid
                  type: object
                type: array
              heldAddresses:
                description: How many pool addresses the host still has, or refuses
                  traffic on.
                format: int32
                type: integer
              nodeName:
                type: string
            required:
            - nodeName
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: placements.sluice.dev
spec:
  group: sluice.dev
  names:
    kind: Placement
    listKind: PlacementList
    plural: placements
    singular: placement
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.gateway.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.gateway.name
      name: Gateway
      type: string
    - jsonPath: .spec.addresses
      name: Addresses
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Placement tells the nodes where to serve one Gateway. Sluice's
          controller writes it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: PlacementSpec has addresses in Pool mode, and ports in the
              other modes.
            properties:
              addresses:
                description: The pool addresses that belong to this Gateway alone.
                items:
                  type: string
                type: array
              gateway:
                description: GatewayRef names a Gateway.
                properties:
                  name:
                    type: string
                  namespace:
                    type: string
                required:
                - name
                - namespace
                type: object
              ports:
                description: The ports that nodes may open.
                items:
                  description: PlacedPort lets nodes open one of a Gateway's ports.
                  properties:
                    exceptNodes:
                      description: In Node mode, the nodes on which a pod has this
                        port as a hostPort.
                      items:
                        type: string
                      type: array
                    port:
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    protocol:
                      description: Protocol defines network protocols supported for
                        things like container ports.
                      enum:
                      - TCP
                      - UDP
                      type: string
                    targetPort:
                      description: In Service mode, the node pod's port that the Service
                        forwards to.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                  required:
                  - port
                  - protocol
                  type: object
                type: array
            required:
            - gateway
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-controller
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: controller
rules:
  - apiGroups: [""]
    resources: [namespaces, configmaps, secrets, nodes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      - gatewayclasses
      - gateways
      - listenersets
      - httproutes
      - grpcroutes
      - tlsroutes
      - tcproutes
      - udproutes
      - backendtlspolicies
      - referencegrants
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      - gatewayclasses/status
      - gateways/status
      - listenersets/status
      - httproutes/status
      - grpcroutes/status
      - tlsroutes/status
      - tcproutes/status
      - udproutes/status
      - backendtlspolicies/status
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-node
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: node
rules:
  - apiGroups: [""]
    resources: [namespaces, services, configmaps]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      - gatewayclasses
      - gateways
      - listenersets
      - httproutes
      - grpcroutes
      - tlsroutes
      - tcproutes
      - udproutes
      - backendtlspolicies
      - referencegrants
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sluice-controller
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sluice-controller}
subjects:
  - {kind: ServiceAccount, name: sluice-controller, namespace: "sluice-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sluice-node
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: node
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sluice-node}
subjects:
  - {kind: ServiceAccount, name: sluice-node, namespace: "sluice-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sluice-controller
  namespace: "sluice-system"
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: controller
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, patch, delete]
  - apiGroups: [sluice.dev]
    resources: [placements]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [sluice.dev]
    resources: [nodereports]
    verbs: [list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [sluice-controller]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sluice-node
  namespace: "sluice-system"
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: node
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, watch]
  - apiGroups: [sluice.dev]
    resources: [placements]
    verbs: [list, watch]
  - apiGroups: [sluice.dev]
    resources: [nodereports]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sluice-controller
  namespace: "sluice-system"
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sluice-controller}
subjects:
  - {kind: ServiceAccount, name: sluice-controller, namespace: "sluice-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sluice-node
  namespace: "sluice-system"
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: node
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sluice-node}
subjects:
  - {kind: ServiceAccount, name: sluice-node, namespace: "sluice-system"}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: sluice-node
  namespace: "sluice-system"
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: node
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: sluice
      app.kubernetes.io/component: node
  minReadySeconds: 5
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels:
        app.kubernetes.io/component: node
        app.kubernetes.io/name: sluice
    spec:
      serviceAccountName: sluice-node
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      terminationGracePeriodSeconds: 45
      containers:
        - name: node
          image: "sluice:dev"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 2Gi
            requests:
              cpu: 100m
              memory: 128Mi
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            capabilities:
              drop: [ALL]
              add: [BPF, NET_ADMIN]
          args:
            - node
            - "--log-level=info"
            - "--address-mode=service"
            - --deregistration-delay=15s
            - --drain-timeout=25s
            - --admin=:9901
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          ports:
            - {name: admin, containerPort: 9901}
          startupProbe:
            httpGet: {port: admin, path: /healthz}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: {port: admin, path: /readyz}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {port: admin, path: /healthz}
            periodSeconds: 30
            timeoutSeconds: 10
          volumeMounts:
            - {name: cgroup, mountPath: /host/cgroup, readOnly: true, recursiveReadOnly: IfPossible}
      volumes:
        - {name: cgroup, hostPath: {path: /sys/fs/cgroup, type: Directory}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sluice-controller
  namespace: "sluice-system"
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: controller
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: sluice
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/component: controller
        app.kubernetes.io/name: sluice
    spec:
      serviceAccountName: sluice-controller
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: sluice
              app.kubernetes.io/component: controller
      containers:
        - name: controller
          image: "sluice:dev"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            capabilities:
              drop: [ALL]
          args:
            - controller
            - "--log-level=info"
            - "--address-mode=service"
            - "--admin=:9901"
            - "--service-type=LoadBalancer"
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          ports:
            - {name: admin, containerPort: 9901}
          startupProbe:
            httpGet: {port: admin, path: /healthz}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: {port: admin, path: /readyz}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {port: admin, path: /healthz}
            periodSeconds: 30
            timeoutSeconds: 10
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: sluice
  labels:
    app.kubernetes.io/name: sluice
spec:
  controllerName: sluice.dev/gateway-controller
