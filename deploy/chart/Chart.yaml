apiVersion: v2
name: sluice
description: A Kubernetes Gateway API implementation that runs on every node
type: application
version: 0.1.0
keywords: [gateway-api, gateway, ingress, ebpf]
