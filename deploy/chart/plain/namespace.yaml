apiVersion: v1
kind: Namespace
metadata:
  name: sluice-system
  labels:
    app.kubernetes.io/name: sluice
    # The only level that allows the node pods' capabilities and host mount.
    pod-security.kubernetes.io/enforce: privileged
