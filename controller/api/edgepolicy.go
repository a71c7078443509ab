package api

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// EdgePolicy says who may reach a Gateway, a listener, a route or a rule, and within
// which limits. Checks add up: a request must pass those of every policy above it.
// Of the settings, limits and clients, the narrowest target's win, then the oldest
// policy's. A policy that cannot be carried out closes its targets.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=gateway-api
// +kubebuilder:metadata:labels="gateway.networking.k8s.io/policy=Inherited"
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=".spec.targetRefs[0].kind"
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=".spec.targetRefs[0].name"
// +kubebuilder:printcolumn:name="Section",type=string,JSONPath=".spec.targetRefs[0].sectionName"
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.ancestors[0].conditions[?(@.type=="Accepted")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type EdgePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The targets, and what holds for them.
	Spec EdgePolicySpec `json:"spec"`
	// An entry for each Gateway above the targets or, with none, for the first target.
	//
	// +optional
	Status gatewayv1.PolicyStatus `json:"status,omitzero"`
}

// EdgePolicySpec needs targetRefs and at least one other field.
//
// +kubebuilder:validation:XValidation:message="needs at least one of clients, access, rateLimits, basicAuth, externalAuth and limits",rule="has(self.clients) || has(self.access) || has(self.rateLimits) || has(self.basicAuth) || has(self.externalAuth) || has(self.limits)"
// +kubebuilder:validation:XValidation:message="clients holds for a whole port, so every target must be a Gateway",rule="!has(self.clients) || self.targetRefs.all(t, t.kind == 'Gateway')"
// +kubebuilder:validation:XValidation:message="headSize, headFields, streams, connections, handshakeTimeout, headTimeout, idleTimeout and udpTimeout hold for a whole port, so every target must be a Gateway",rule="!has(self.limits) || self.targetRefs.all(t, t.kind == 'Gateway') || !(has(self.limits.headSize) || has(self.limits.headFields) || has(self.limits.streams) || has(self.limits.connections) || has(self.limits.handshakeTimeout) || has(self.limits.headTimeout) || has(self.limits.idleTimeout) || has(self.limits.udpTimeout))"
type EdgePolicySpec struct {
	// What the policy holds for, in its own namespace: either routes, or Gateways and ListenerSets.
	//
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:message="routes cannot share a policy with Gateways or ListenerSets",rule="self.all(t, t.kind.endsWith('Route')) || !self.exists(t, t.kind.endsWith('Route'))"
	// +listType=atomic
	TargetRefs []TargetRef `json:"targetRefs"`
	// How to learn a client's address from a proxy in front. It holds for the whole port.
	Clients *Clients `json:"clients,omitempty"`
	// Which client addresses get in. Others get 403, or a closed connection.
	Access *Access `json:"access,omitempty"`
	// How often requests may come, on each node. One that passes any of these gets 429.
	// On TCP, TLS and UDP they count connections and flows.
	//
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	RateLimits []RateLimit `json:"rateLimits,omitempty"`
	// Asks for a name and a password.
	BasicAuth *BasicAuth `json:"basicAuth,omitempty"`
	// Asks a server about each request. If that fails, the request is refused.
	ExternalAuth *ExternalAuth `json:"externalAuth,omitempty"`
	// Sizes and times, in place of the engine's own.
	Limits *Limits `json:"limits,omitempty"`
}

// TargetRef names an object, or one section of it.
type TargetRef struct {
	// The target's API group.
	//
	// +kubebuilder:default=gateway.networking.k8s.io
	// +kubebuilder:validation:Enum=gateway.networking.k8s.io
	Group string `json:"group,omitempty"`
	// The target's kind. A Gateway's policy holds for its ListenerSets too.
	//
	// +kubebuilder:validation:Enum=Gateway;ListenerSet;HTTPRoute;GRPCRoute;TLSRoute;TCPRoute;UDPRoute
	Kind string `json:"kind"`
	// The target's name.
	Name gatewayv1.ObjectName `json:"name"`
	// The name of a listener or of a rule. If the target has no such section, a policy
	// with access, basicAuth or externalAuth makes its checks on the whole target.
	SectionName gatewayv1.SectionName `json:"sectionName,omitempty"`
}

// Network is an IP address, or a range such as 192.0.2.0/24.
//
// +kubebuilder:validation:MaxLength=49
// +kubebuilder:validation:XValidation:message="must be an IP address or a range such as 192.0.2.0/24",rule="isIP(self) || isCIDR(self)"
type Network string

// Duration is a time such as 500ms, 30s or 1h30m.
//
// +kubebuilder:validation:MaxLength=28
// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(h|m|s|ms)){1,4}$`
// +kubebuilder:validation:XValidation:message="must be longer than zero",rule="self.matches('[1-9]')"
type Duration string

// Clients names the proxies in front of a Gateway.
type Clients struct {
	// The peers that are believed about who their client is.
	//
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1024
	// +listType=atomic
	TrustedProxies []Network `json:"trustedProxies"`
	// Whether each connection from a trusted proxy begins with a PROXY header, of version 1 or 2.
	ProxyProtocol bool `json:"proxyProtocol,omitempty"`
}

// Access needs allow, deny or both.
//
// +kubebuilder:validation:XValidation:message="needs allow or deny",rule="has(self.allow) || has(self.deny)"
type Access struct {
	// The only clients that get in. An empty list lets nobody in.
	//
	// +kubebuilder:validation:MaxItems=4096
	// +listType=atomic
	// +optional
	Allow []Network `json:"allow,omitzero"`
	// The clients that never get in, even if allow has them.
	//
	// +kubebuilder:validation:MaxItems=4096
	// +listType=atomic
	// +optional
	Deny []Network `json:"deny,omitzero"`
}

// RateLimit is a token bucket for each key. All the targets of a policy share them.
//
// +kubebuilder:validation:XValidation:message="header goes with by: Header, which needs it",rule="has(self.header) == (self.by == 'Header')"
type RateLimit struct {
	// How many requests each period allows.
	//
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	Requests int32 `json:"requests"`
	// The period.
	//
	// +kubebuilder:default="1s"
	Per Duration `json:"per,omitempty"`
	// How many requests may come at once after a pause. The default is the value of requests.
	//
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000000
	Burst int32 `json:"burst,omitempty"`
	// Which requests are counted together: those of one Client address, those with one
	// value of a Header, or All.
	//
	// +kubebuilder:default=Client
	// +kubebuilder:validation:Enum=Client;Header;All
	By string `json:"by,omitempty"`
	// The header to count by. Requests without it are counted by client.
	Header HeaderName `json:"header,omitempty"`
}

// Limits has fields for any target, and fields that hold for a whole port, whose
// target must be a Gateway or one of its listeners.
//
// +kubebuilder:validation:MinProperties=1
type Limits struct {
	// The largest request body, in bytes or like 10Mi. A larger one gets 413. 0 allows any size.
	//
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^([0-9]{1,14}|[0-9]{1,6}([KMGT]i|[kMGT]))$`
	// +kubebuilder:validation:XValidation:message="must not be negative",rule="type(self) == string || self >= 0"
	RequestBodySize *resource.Quantity `json:"requestBodySize,omitempty"`
	// How long a connection to a backend may take.
	ConnectTimeout Duration `json:"connectTimeout,omitempty"`
	// How long an exchange may be silent, unless its rule has timeouts.
	SilenceTimeout Duration `json:"silenceTimeout,omitempty"`
	// How long a WebSocket, or a connection of a TCP or TLS route, may be silent.
	TunnelTimeout Duration `json:"tunnelTimeout,omitempty"`

	// The largest head of a request, from 256 bytes to 16Mi. For the whole port.
	//
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[0-9]{1,8}([KM]i|[kM])?$`
	// +kubebuilder:validation:XValidation:message="must be from 256 to 16Mi",rule="type(self) == int ? self >= 256 && self <= 16777216 : self.size() <= 10 && quantity(self).asInteger() >= 256 && quantity(self).asInteger() <= 16777216"
	HeadSize *resource.Quantity `json:"headSize,omitempty"`
	// The most fields in a request's head. For the whole port.
	//
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	HeadFields int32 `json:"headFields,omitempty"`
	// The most requests that one HTTP/2 connection may have open. For the whole port.
	//
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65536
	Streams int32 `json:"streams,omitempty"`
	// The most connections to the port, on each node.
	//
	// +kubebuilder:validation:Minimum=1
	Connections int32 `json:"connections,omitempty"`
	// How long a client's TLS handshake may take. For the whole port.
	HandshakeTimeout Duration `json:"handshakeTimeout,omitempty"`
	// How long a client may take to send a head. For the whole port.
	HeadTimeout Duration `json:"headTimeout,omitempty"`
	// How long a client's connection may wait between requests. For the whole port.
	IdleTimeout Duration `json:"idleTimeout,omitempty"`
	// How long a UDP flow may be silent. For the whole port.
	UDPTimeout Duration `json:"udpTimeout,omitempty"`
}

// EdgePolicyList is a list of EdgePolicies.
//
// +kubebuilder:object:root=true
type EdgePolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []EdgePolicy `json:"items"`
}
