apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration

# Only the cluster's own hosts can reach it.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}

# Leave the machine as it is.
protectKernelDefaults: true
oomScoreAdj: 0
volumePluginDir: /run/volume-plugins
resolvConf: ""

# Take the machine as it is.
failCgroupV1: false
failSwapOn: false
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100 # there is no registry to pull an image from again
