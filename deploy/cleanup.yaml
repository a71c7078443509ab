# Rendered from deploy/chart by make generate. docs/install.md says how to use it.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sluice-cleanup
  namespace: "sluice-system"
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: cleanup
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sluice-cleanup
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: cleanup
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses, gateways]
    verbs: [list]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, delete]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sluice-cleanup
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: cleanup
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sluice-cleanup}
subjects:
  - {kind: ServiceAccount, name: sluice-cleanup, namespace: "sluice-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sluice-cleanup
  namespace: "sluice-system"
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: cleanup
rules:
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [sluice-controller]
    verbs: [delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, delete]
  - apiGroups: [sluice.dev]
    resources: [nodereports]
    verbs: [list]
  - apiGroups: [sluice.dev]
    resources: [placements]
    verbs: [list, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sluice-cleanup
  namespace: "sluice-system"
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: cleanup
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sluice-cleanup}
subjects:
  - {kind: ServiceAccount, name: sluice-cleanup, namespace: "sluice-system"}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: sluice-cleanup
  namespace: "sluice-system"
  labels:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: cleanup
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 240
  template:
    metadata:
      labels:
        app.kubernetes.io/component: cleanup
        app.kubernetes.io/name: sluice
    spec:
      serviceAccountName: sluice-cleanup
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      restartPolicy: Never
      containers:
        - name: cleanup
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
            - cleanup
            - --namespace=sluice-system
            - --timeout=120s
