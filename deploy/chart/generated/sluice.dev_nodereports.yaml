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
                    edgePolicies:
                      description: Whether the node enforces EdgePolicies. A release
                        that knows none leaves this out.
                      type: boolean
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
