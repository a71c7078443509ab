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
