# The program and its journal are in a folder of the test's, so any image will do.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  strategy: {rollingUpdate: {maxSurge: 2, maxUnavailable: 0}}
  template:
    metadata: {labels: {app: web}}
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          matchLabelKeys: [pod-template-hash]
          labelSelector: {matchLabels: {app: web}}
      containers:
        - name: web
          image: registry.k8s.io/pause:3.10
          command: [/stress/stress-backend, -udp=:9000, -journal=/stress/journal]
          securityContext: {runAsUser: 0}
          resources: {requests: {cpu: 200m}}
          env: [{name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1, timeoutSeconds: 30}
          # Kubernetes stops a pod and withdraws its endpoint at the same time.
          lifecycle: {preStop: {sleep: {seconds: 3}}}
          volumeMounts: [{name: stress, mountPath: /stress}]
      volumes: [{name: stress, hostPath: {path: FOLDER}}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports:
    - {name: http, port: 80, targetPort: 8080}
    - {name: h2c, port: 81, targetPort: 8080, appProtocol: kubernetes.io/h2c}
    - {name: tcp, port: 82, targetPort: 9000}
    - {name: udp, port: 83, targetPort: 9000, protocol: UDP}
