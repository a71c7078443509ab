# All that a node needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: sluice-node}
rules:
  - apiGroups: [""]
    resources: [namespaces, services, configmaps]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes] # only for the zone label; without it, zone hints have no effect
    verbs: [get]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      [gatewayclasses, gateways, listenersets, httproutes, grpcroutes, tlsroutes, tcproutes, udproutes,
       referencegrants, backendtlspolicies]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: sluice-node}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sluice-node}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: sluice}]
