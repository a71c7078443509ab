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
    helm.sh/resource-policy: keep
  labels:
    gateway.networking.k8s.io/policy: Inherited
  name: edgepolicies.sluice.dev
spec:
  group: sluice.dev
  names:
    categories:
    - gateway-api
    kind: EdgePolicy
    listKind: EdgePolicyList
    plural: edgepolicies
    singular: edgepolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.targetRefs[0].kind
      name: Kind
      type: string
    - jsonPath: .spec.targetRefs[0].name
      name: Target
      type: string
    - jsonPath: .spec.targetRefs[0].sectionName
      name: Section
      type: string
    - jsonPath: .status.ancestors[0].conditions[?(@.type=="Accepted")].reason
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          EdgePolicy says who may reach a Gateway, a listener, a route or a rule, and within
          which limits. Checks add up: a request must pass those of every policy above it.
          Of the settings, limits and clients, the narrowest target's win, then the oldest
          policy's. A policy that cannot be carried out closes its targets.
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
            description: The targets, and what holds for them.
            properties:
              access:
                description: Which client addresses get in. Others get 403, or a closed
                  connection.
                properties:
                  allow:
                    description: The only clients that get in. An empty list lets
                      nobody in.
                    items:
                      description: Network is an IP address, or a range such as 192.0.2.0/24.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be an IP address or a range such as 192.0.2.0/24
                        rule: isIP(self) || isCIDR(self)
                    maxItems: 4096
                    type: array
                    x-kubernetes-list-type: atomic
                  deny:
                    description: The clients that never get in, even if allow has
                      them.
                    items:
                      description: Network is an IP address, or a range such as 192.0.2.0/24.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be an IP address or a range such as 192.0.2.0/24
                        rule: isIP(self) || isCIDR(self)
                    maxItems: 4096
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-validations:
                - message: needs allow or deny
                  rule: has(self.allow) || has(self.deny)
              basicAuth:
                description: Asks for a name and a password.
                properties:
                  forwardCredentials:
                    description: Whether the backend gets the Authorization header,
                      and so the password.
                    type: boolean
                  realm:
                    default: Restricted
                    description: What a browser may show when it asks for the password.
                    maxLength: 128
                    pattern: ^[^"\\\x00-\x1f\x7f]+$
                    type: string
                  secretRef:
                    description: A Secret in the policy's namespace, with an htpasswd
                      file under the key "auth".
                    properties:
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  userHeader:
                    description: A header that tells the backend the user's name.
                      A client's own is dropped.
                    maxLength: 256
                    pattern: ^[A-Za-z0-9!#$%&'*+\-.^_\x60|~]+$
                    type: string
                required:
                - secretRef
                type: object
              clients:
                description: How to learn a client's address from a proxy in front.
                  It holds for the whole port.
                properties:
                  proxyProtocol:
                    description: Whether each connection from a trusted proxy begins
                      with a PROXY header, of version 1 or 2.
                    type: boolean
                  trustedProxies:
                    description: The peers that are believed about who their client
                      is.
                    items:
                      description: Network is an IP address, or a range such as 192.0.2.0/24.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be an IP address or a range such as 192.0.2.0/24
                        rule: isIP(self) || isCIDR(self)
                    maxItems: 1024
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - trustedProxies
                type: object
              externalAuth:
                description: Asks a server about each request. If that fails, the
                  request is refused.
                properties:
                  backendRef:
                    description: |-
                      The server's Service. One in another namespace needs a ReferenceGrant from the kind
                      EdgePolicy of the group sluice.dev. A BackendTLSPolicy on it is honoured.
                    properties:
                      group:
                        default: ""
                        description: |-
                          Group is the group of the referent. For example, "gateway.networking.k8s.io".
                          When unspecified or empty string, core API group is inferred.
                        maxLength: 253
                        pattern: ^$|^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      kind:
                        default: Service
                        description: |-
                          Kind is the Kubernetes resource kind of the referent. For example
                          "Service".

                          Defaults to "Service" when not specified.

                          ExternalName services can refer to CNAME DNS records that may live
                          outside of the cluster and as such are difficult to reason about in
                          terms of conformance. They also may not be safe to forward to (see
                          CVE-2021-25740 for more information). Implementations SHOULD NOT
                          support ExternalName Services.

                          Support: Core (Services with a type other than ExternalName)

                          Support: Implementation-specific (Services with type ExternalName)
                        maxLength: 63
                        minLength: 1
                        pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                        type: string
                      name:
                        description: Name is the name of the referent.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: |-
                          Namespace is the namespace of the backend. When unspecified, the local
                          namespace is inferred.

                          Note that when a namespace different than the local namespace is specified,
                          a ReferenceGrant object is required in the referent namespace to allow that
                          namespace's owner to accept the reference. See the ReferenceGrant
                          documentation for details.

                          Support: Core
                        maxLength: 63
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      port:
                        description: |-
                          Port specifies the destination port number to use for this resource.
                          Port is required when the referent is a Kubernetes Service. In this
                          case, the port number is the service port number, not the target port.
                          For other resources, destination port might be derived from the referent
                          resource or this field.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                    required:
                    - name
                    type: object
                    x-kubernetes-validations:
                    - message: Must have port for Service reference
                      rule: '(size(self.group) == 0 && self.kind == ''Service'') ?
                        has(self.port) : true'
                  forwardBody:
                    description: Shows the server the request's body.
                    properties:
                      maxSize:
                        description: In bytes. With 0 the server sees no body.
                        format: int32
                        maximum: 65535
                        minimum: 0
                        type: integer
                    required:
                    - maxSize
                    type: object
                  grpc:
                    description: What a gRPC server is shown.
                    properties:
                      allowedHeaders:
                        description: The client's headers that the server gets; all,
                          if none is named.
                        items:
                          description: HeaderName is the name of an HTTP header, in
                            any case.
                          maxLength: 256
                          pattern: ^[A-Za-z0-9!#$%&'*+\-.^_\x60|~]+$
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: set
                    type: object
                  http:
                    description: What an HTTP server is asked, and what is taken from
                      its answer.
                    properties:
                      allowedHeaders:
                        description: The client's headers that the server gets, besides
                          Host and Authorization.
                        items:
                          description: HeaderName is the name of an HTTP header, in
                            any case.
                          maxLength: 256
                          pattern: ^[A-Za-z0-9!#$%&'*+\-.^_\x60|~]+$
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: set
                      allowedResponseHeaders:
                        description: The headers of an approval that the backend gets;
                          all, if none is named. A client's own are dropped.
                        items:
                          description: HeaderName is the name of an HTTP header, in
                            any case.
                          maxLength: 256
                          pattern: ^[A-Za-z0-9!#$%&'*+\-.^_\x60|~]+$
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: set
                      fixedPath:
                        description: What to ask for in place of the client's path
                          and query, such as /oauth2/auth. It may have a query.
                        maxLength: 1024
                        pattern: ^/([-A-Za-z0-9/._~!$&'()*+,;=:@?]|%[0-9a-fA-F]{2})*$
                        type: string
                      path:
                        description: A prefix for the client's path and query.
                        maxLength: 1024
                        pattern: ^/([-A-Za-z0-9/._~!$&'()*+,;=:@]|%[0-9a-fA-F]{2})*$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: path and fixedPath cannot be combined
                      rule: '!has(self.path) || !has(self.fixedPath)'
                  identityHeaders:
                    description: Headers that only the server may set, besides http.allowedResponseHeaders.
                      A client's own are dropped.
                    items:
                      description: HeaderName is the name of an HTTP header, in any
                        case.
                      maxLength: 256
                      pattern: ^[A-Za-z0-9!#$%&'*+\-.^_\x60|~]+$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  protocol:
                    description: HTTP, where 200 approves (any 2xx with http.fixedPath),
                      or GRPC, for Envoy's ext_authz protocol.
                    enum:
                    - HTTP
                    - GRPC
                    type: string
                  signIn:
                    description: Sends a browser to sign in when the server answers
                      401.
                    properties:
                      returnParameter:
                        default: rd
                        description: The query parameter that carries the URL which
                          the browser asked for.
                        maxLength: 64
                        pattern: ^[-A-Za-z0-9._~]+$
                        type: string
                      url:
                        description: A path on the same host, such as /oauth2/start,
                          or an http or https URL.
                        maxLength: 2048
                        pattern: ^(https?:/)?/([^/\\#\x00-\x20\x7f][^\\#\x00-\x20\x7f]*)?$
                        type: string
                    required:
                    - url
                    type: object
                  timeout:
                    default: 5s
                    description: How long the server may take.
                    maxLength: 28
                    pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    type: string
                    x-kubernetes-validations:
                    - message: must be longer than zero
                      rule: self.matches('[1-9]')
                required:
                - backendRef
                - protocol
                type: object
                x-kubernetes-validations:
                - message: 'http needs protocol: HTTP'
                  rule: '!has(self.http) || self.protocol == ''HTTP'''
                - message: 'grpc needs protocol: GRPC'
                  rule: '!has(self.grpc) || self.protocol == ''GRPC'''
                - message: backendRef needs a port
                  rule: has(self.backendRef.port)
              limits:
                description: Sizes and times, in place of the engine's own.
                minProperties: 1
                properties:
                  connectTimeout:
                    description: How long a connection to a backend may take.
                    maxLength: 28
                    pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    type: string
                    x-kubernetes-validations:
                    - message: must be longer than zero
                      rule: self.matches('[1-9]')
                  connections:
                    description: The most connections to the port, on each node.
                    format: int32
                    minimum: 1
                    type: integer
                  handshakeTimeout:
                    description: How long a client's TLS handshake may take. For the
                      whole port.
                    maxLength: 28
                    pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    type: string
                    x-kubernetes-validations:
                    - message: must be longer than zero
                      rule: self.matches('[1-9]')
                  headFields:
                    description: The most fields in a request's head. For the whole
                      port.
                    format: int32
                    maximum: 10000
                    minimum: 1
                    type: integer
                  headSize:
                    description: The largest head of a request, from 256 bytes to
                      16Mi. For the whole port.
                    pattern: ^[0-9]{1,8}([KM]i|[kM])?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be from 256 to 16Mi
                      rule: 'type(self) == int ? self >= 256 && self <= 16777216 :
                        self.size() <= 10 && quantity(self).asInteger() >= 256 &&
                        quantity(self).asInteger() <= 16777216'
                  headTimeout:
                    description: How long a client may take to send a head. For the
                      whole port.
                    maxLength: 28
                    pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    type: string
                    x-kubernetes-validations:
                    - message: must be longer than zero
                      rule: self.matches('[1-9]')
                  idleTimeout:
                    description: How long a client's connection may wait between requests.
                      For the whole port.
                    maxLength: 28
                    pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    type: string
                    x-kubernetes-validations:
                    - message: must be longer than zero
                      rule: self.matches('[1-9]')
                  requestBodySize:
                    description: The largest request body, in bytes or like 10Mi.
                      A larger one gets 413. 0 allows any size.
                    pattern: ^([0-9]{1,14}|[0-9]{1,6}([KMGT]i|[kMGT]))$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must not be negative
                      rule: type(self) == string || self >= 0
                  silenceTimeout:
                    description: How long an exchange may be silent, unless its rule
                      has timeouts.
                    maxLength: 28
                    pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    type: string
                    x-kubernetes-validations:
                    - message: must be longer than zero
                      rule: self.matches('[1-9]')
                  streams:
                    description: The most requests that one HTTP/2 connection may
                      have open. For the whole port.
                    format: int32
                    maximum: 65536
                    minimum: 1
                    type: integer
                  tunnelTimeout:
                    description: How long a WebSocket, or a connection of a TCP or
                      TLS route, may be silent.
                    maxLength: 28
                    pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    type: string
                    x-kubernetes-validations:
                    - message: must be longer than zero
                      rule: self.matches('[1-9]')
                  udpTimeout:
                    description: How long a UDP flow may be silent. For the whole
                      port.
                    maxLength: 28
                    pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                    type: string
                    x-kubernetes-validations:
                    - message: must be longer than zero
                      rule: self.matches('[1-9]')
                type: object
              rateLimits:
                description: |-
                  How often requests may come, on each node. One that passes any of these gets 429.
                  On TCP, TLS and UDP they count connections and flows.
                items:
                  description: RateLimit is a token bucket for each key. All the targets
                    of a policy share them.
                  properties:
                    burst:
                      description: How many requests may come at once after a pause.
                        The default is the value of requests.
                      format: int32
                      maximum: 1000000000
                      minimum: 1
                      type: integer
                    by:
                      default: Client
                      description: |-
                        Which requests are counted together: those of one Client address, those with one
                        value of a Header, or All.
                      enum:
                      - Client
                      - Header
                      - All
                      type: string
                    header:
                      description: The header to count by. Requests without it are
                        counted by client.
                      maxLength: 256
                      pattern: ^[A-Za-z0-9!#$%&'*+\-.^_\x60|~]+$
                      type: string
                    per:
                      default: 1s
                      description: The period.
                      maxLength: 28
                      pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                      type: string
                      x-kubernetes-validations:
                      - message: must be longer than zero
                        rule: self.matches('[1-9]')
                    requests:
                      description: How many requests each period allows.
                      format: int32
                      maximum: 1000000000
                      minimum: 1
                      type: integer
                  required:
                  - requests
                  type: object
                  x-kubernetes-validations:
                  - message: 'header goes with by: Header, which needs it'
                    rule: has(self.header) == (self.by == 'Header')
                maxItems: 8
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              targetRefs:
                description: 'What the policy holds for, in its own namespace: either
                  routes, or Gateways and ListenerSets.'
                items:
                  description: TargetRef names an object, or one section of it.
                  properties:
                    group:
                      default: gateway.networking.k8s.io
                      description: The target's API group.
                      enum:
                      - gateway.networking.k8s.io
                      type: string
                    kind:
                      description: The target's kind. A Gateway's policy holds for
                        its ListenerSets too.
                      enum:
                      - Gateway
                      - ListenerSet
                      - HTTPRoute
                      - GRPCRoute
                      - TLSRoute
                      - TCPRoute
                      - UDPRoute
                      type: string
                    name:
                      description: The target's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                    sectionName:
                      description: |-
                        The name of a listener or of a rule. If the target has no such section, a policy
                        with access, basicAuth or externalAuth makes its checks on the whole target.
                      maxLength: 253
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: routes cannot share a policy with Gateways or ListenerSets
                  rule: self.all(t, t.kind.endsWith('Route')) || !self.exists(t, t.kind.endsWith('Route'))
            required:
            - targetRefs
            type: object
            x-kubernetes-validations:
            - message: needs at least one of clients, access, rateLimits, basicAuth,
                externalAuth and limits
              rule: has(self.clients) || has(self.access) || has(self.rateLimits)
                || has(self.basicAuth) || has(self.externalAuth) || has(self.limits)
            - message: clients holds for a whole port, so every target must be a Gateway
              rule: '!has(self.clients) || self.targetRefs.all(t, t.kind == ''Gateway'')'
            - message: headSize, headFields, streams, connections, handshakeTimeout,
                headTimeout, idleTimeout and udpTimeout hold for a whole port, so
                every target must be a Gateway
              rule: '!has(self.limits) || self.targetRefs.all(t, t.kind == ''Gateway'')
                || !(has(self.limits.headSize) || has(self.limits.headFields) || has(self.limits.streams)
                || has(self.limits.connections) || has(self.limits.handshakeTimeout)
                || has(self.limits.headTimeout) || has(self.limits.idleTimeout) ||
                has(self.limits.udpTimeout))'
          status:
            description: An entry for each Gateway above the targets or, with none,
              for the first target.
            properties:
              ancestors:
                description: |-
                  Ancestors is a list of ancestor resources (usually Gateways) that are
                  associated with the policy, and the status of the policy with respect to
                  each ancestor. When this policy attaches to a parent, the controller that
                  manages the parent and the ancestors MUST add an entry to this list when
                  the controller first sees the policy and SHOULD update the entry as
                  appropriate when the relevant ancestor is modified.

                  Note that choosing the relevant ancestor is left to the Policy designers;
                  an important part of Policy design is designing the right object level at
                  which to namespace this status.

                  Note also that implementations MUST ONLY populate ancestor status for
                  the Ancestor resources they are responsible for. Implementations MUST
                  use the ControllerName field to uniquely identify the entries in this list
                  that they are responsible for.

                  Note that to achieve this, the list of PolicyAncestorStatus structs
                  MUST be treated as a map with a composite key, made up of the AncestorRef
                  and ControllerName fields combined.

                  A maximum of 16 ancestors will be represented in this list. An empty list
                  means the Policy is not relevant for any ancestors.

                  If this slice is full, implementations MUST NOT add further entries.
                  Instead they MUST consider the policy unimplementable and signal that
                  on any related resources such as the ancestor that would be referenced
                  here. For example, if this list was full on BackendTLSPolicy, no
                  additional Gateways would be able to reference the Service targeted by
                  the BackendTLSPolicy.
                items:
                  description: |-
                    PolicyAncestorStatus describes the status of a route with respect to an
                    associated Ancestor.

                    Ancestors refer to objects that are either the Target of a policy or above it
                    in terms of object hierarchy. For example, if a policy targets a Service, the
                    Policy's Ancestors are, in order, the Service, the HTTPRoute, the Gateway, and
                    the GatewayClass. Almost always, in this hierarchy, the Gateway will be the most
                    useful object to place Policy status on, so we recommend that implementations
                    SHOULD use Gateway as the PolicyAncestorStatus object unless the designers
                    have a _very_ good reason otherwise.

                    In the context of policy attachment, the Ancestor is used to distinguish which
                    resource results in a distinct application of this policy. For example, if a policy
                    targets a Service, it may have a distinct result per attached Gateway.

                    Policies targeting the same resource may have different effects depending on the
                    ancestors of those resources. For example, different Gateways targeting the same
                    Service may have different capabilities, especially if they have different underlying
                    implementations.

                    For example, in BackendTLSPolicy, the Policy attaches to a Service that is
                    used as a backend in a HTTPRoute that is itself attached to a Gateway.
                    In this case, the relevant object for status is the Gateway, and that is the
                    ancestor object referred to in this status.

                    Note that a parent is also an ancestor, so for objects where the parent is the
                    relevant object for status, this struct SHOULD still be used.

                    This struct is intended to be used in a slice that's effectively a map,
                    with a composite key made up of the AncestorRef and the ControllerName.
                  properties:
                    ancestorRef:
                      description: |-
                        AncestorRef corresponds with a ParentRef in the spec that this
                        PolicyAncestorStatus struct describes the status of.
                      properties:
                        group:
                          default: gateway.networking.k8s.io
                          description: |-
                            Group is the group of the referent.
                            When unspecified, "gateway.networking.k8s.io" is inferred.
                            To set the core API group (such as for a "Service" kind referent),
                            Group must be explicitly set to "" (empty string).

                            Support: Core
                          maxLength: 253
                          pattern: ^$|^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        kind:
                          default: Gateway
                          description: |-
                            Kind is kind of the referent.

                            There are two kinds of parent resources with "Core" support:

                            * Gateway (Gateway conformance profile)
                            * Service (Mesh conformance profile, ClusterIP Services only)

                            Support for other resources is Implementation-Specific.
                          maxLength: 63
                          minLength: 1
                          pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                          type: string
                        name:
                          description: |-
                            Name is the name of the referent.

                            Support: Core
                          maxLength: 253
                          minLength: 1
                          type: string
                        namespace:
                          description: |-
                            Namespace is the namespace of the referent. When unspecified, this refers
                            to the local namespace of the Route.

                            Note that there are specific rules for ParentRefs which cross namespace
                            boundaries. Cross-namespace references are only valid if they are explicitly
                            allowed by something in the namespace they are referring to. For example:
                            Gateway has the AllowedRoutes field, and ReferenceGrant provides a
                            generic way to enable any other kind of cross-namespace reference.

                            <gateway:experimental:description>
                            ParentRefs from a Route to a Service in the same namespace are "producer"
                            routes, which apply default routing rules to inbound connections from
                            any namespace to the Service.

                            ParentRefs from a Route to a Service in a different namespace are
                            "consumer" routes, and these routing rules are only applied to outbound
                            connections originating from the same namespace as the Route, for which
                            the intended destination of the connections are a Service targeted as a
                            ParentRef of the Route.
                            </gateway:experimental:description>

                            Support: Core
                          maxLength: 63
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        port:
                          description: |-
                            Port is the network port this Route targets. It can be interpreted
                            differently based on the type of parent resource.

                            When the parent resource is a Gateway, this targets all listeners
                            listening on the specified port that also support this kind of Route(and
                            select this Route). It's not recommended to set `Port` unless the
                            networking behaviors specified in a Route must apply to a specific port
                            as opposed to a listener(s) whose port(s) may be changed. When both Port
                            and SectionName are specified, the name and port of the selected listener
                            must match both specified values.

                            <gateway:experimental:description>
                            When the parent resource is a Service, this targets a specific port in the
                            Service spec. When both Port (experimental) and SectionName are specified,
                            the name and port of the selected port must match both specified values.
                            </gateway:experimental:description>

                            Implementations MAY choose to support other parent resources.
                            Implementations supporting other types of parent resources MUST clearly
                            document how/if Port is interpreted.

                            For the purpose of status, an attachment is considered successful as
                            long as the parent resource accepts it partially. For example, Gateway
                            listeners can restrict which Routes can attach to them by Route kind,
                            namespace, or hostname. If 1 of 2 Gateway listeners accept attachment
                            from the referencing Route, the Route MUST be considered successfully
                            attached. If no Gateway listeners accept attachment from this Route,
                            the Route MUST be considered detached from the Gateway.

                            Support: Extended
                          format: int32
                          maximum: 65535
                          minimum: 1
                          type: integer
                        sectionName:
                          description: |-
                            SectionName is the name of a section within the target resource. In the
                            following resources, SectionName is interpreted as the following:

                            * Gateway: Listener name. When both Port (experimental) and SectionName
                            are specified, the name and port of the selected listener must match
                            both specified values.
                            * Service: Port name. When both Port (experimental) and SectionName
                            are specified, the name and port of the selected listener must match
                            both specified values.

                            Implementations MAY choose to support attaching Routes to other resources.
                            If that is the case, they MUST clearly document how SectionName is
                            interpreted.

                            When unspecified (empty string), this will reference the entire resource.
                            For the purpose of status, an attachment is considered successful if at
                            least one section in the parent resource accepts it. For example, Gateway
                            listeners can restrict which Routes can attach to them by Route kind,
                            namespace, or hostname. If 1 of 2 Gateway listeners accept attachment from
                            the referencing Route, the Route MUST be considered successfully
                            attached. If no Gateway listeners accept attachment from this Route, the
                            Route MUST be considered detached from the Gateway.

                            Support: Core
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                    conditions:
                      description: |-
                        Conditions describes the status of the Policy with respect to the given Ancestor.

                        <gateway:util:excludeFromCRD>

                        Notes for implementors:

                        Conditions are a listType `map`, which means that they function like a
                        map with a key of the `type` field _in the k8s apiserver_.

                        This means that implementations must obey some rules when updating this
                        section.

                        * Implementations MUST perform a read-modify-write cycle on this field
                          before modifying it. That is, when modifying this field, implementations
                          must be confident they have fetched the most recent version of this field,
                          and ensure that changes they make are on that recent version.
                        * Implementations MUST NOT remove or reorder Conditions that they are not
                          directly responsible for. For example, if an implementation sees a Condition
                          with type `special.io/SomeField`, it MUST NOT remove, change or update that
                          Condition.
                        * Implementations MUST always _merge_ changes into Conditions of the same Type,
                          rather than creating more than one Condition of the same Type.
                        * Implementations MUST always update the `observedGeneration` field of the
                          Condition to the `metadata.generation` of the Gateway at the time of update creation.
                        * If the `observedGeneration` of a Condition is _greater than_ the value the
                          implementation knows about, then it MUST NOT perform the update on that Condition,
                          but must wait for a future reconciliation and status update. (The assumption is that
                          the implementation's copy of the object is stale and an update will be re-triggered
                          if relevant.)

                        </gateway:util:excludeFromCRD>
                      items:
                        description: Condition contains details for one aspect of
                          the current state of this API Resource.
                        properties:
                          lastTransitionTime:
                            description: |-
                              lastTransitionTime is the last time the condition transitioned from one status to another.
                              This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                            format: date-time
                            type: string
                          message:
                            description: |-
                              message is a human readable message indicating details about the transition.
                              This may be an empty string.
                            maxLength: 32768
                            type: string
                          observedGeneration:
                            description: |-
                              observedGeneration represents the .metadata.generation that the condition was set based upon.
                              For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                              with respect to the current state of the instance.
                            format: int64
                            minimum: 0
                            type: integer
                          reason:
                            description: |-
                              reason contains a programmatic identifier indicating the reason for the condition's last transition.
                              Producers of specific condition types may define expected values and meanings for this field,
                              and whether the values are considered a guaranteed API.
                              The value should be a CamelCase string.
                              This field may not be empty.
                            maxLength: 1024
                            minLength: 1
                            pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                            type: string
                          status:
                            description: status of the condition, one of True, False,
                              Unknown.
                            enum:
                            - "True"
                            - "False"
                            - Unknown
                            type: string
                          type:
                            description: type of condition in CamelCase or in foo.example.com/CamelCase.
                            maxLength: 316
                            pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                            type: string
                        required:
                        - lastTransitionTime
                        - message
                        - reason
                        - status
                        - type
                        type: object
                      maxItems: 8
                      minItems: 1
                      type: array
                      x-kubernetes-list-map-keys:
                      - type
                      x-kubernetes-list-type: map
                    controllerName:
                      description: |-
                        ControllerName is a domain/path string that indicates the name of the
                        controller that wrote this status. This corresponds with the
                        controllerName field on GatewayClass.

                        Example: "example.net/gateway-controller".

                        The format of this field is DOMAIN "/" PATH, where DOMAIN and PATH are
                        valid Kubernetes names
                        (https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names).

                        Controllers MUST populate this field when writing status. Controllers should ensure that
                        entries to status populated with their ControllerName are cleaned up when they are no
                        longer necessary.
                      maxLength: 253
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/[A-Za-z0-9\/\-._~%!$&'()*+,;=:]+$
                      type: string
                  required:
                  - ancestorRef
                  - conditions
                  - controllerName
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
            required:
            - ancestors
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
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
  - apiGroups: [sluice.dev]
    resources: [edgepolicies]
    verbs: [list, watch]
  - apiGroups: [sluice.dev]
    resources: [edgepolicies/status]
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
  - apiGroups: [sluice.dev]
    resources: [edgepolicies]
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
            - --probe-socket=/run/sluice/probe.sock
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
            - {name: probe, mountPath: /run/sluice}
            - {name: cgroup, mountPath: /host/cgroup, readOnly: true, recursiveReadOnly: IfPossible}
      volumes:
        - {name: probe, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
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
            - "--probe-socket=/run/sluice/probe.sock"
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
          volumeMounts:
            - {name: probe, mountPath: /run/sluice}
      volumes:
        - {name: probe, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: sluice
  labels:
    app.kubernetes.io/name: sluice
spec:
  controllerName: sluice.dev/gateway-controller
