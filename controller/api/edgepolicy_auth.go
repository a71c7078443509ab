package api

import gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

// UsersKey is where a Secret holds its htpasswd file.
const UsersKey = "auth"

// HeaderName is the name of an HTTP header, in any case.
//
// +kubebuilder:validation:MaxLength=256
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9!#$%&'*+\-.^_\x60|~]+$`
type HeaderName string

// BasicAuth admits the users of an htpasswd file.
type BasicAuth struct {
	// A Secret in the policy's namespace, with an htpasswd file under the key "auth".
	SecretRef SecretRef `json:"secretRef"`
	// What a browser may show when it asks for the password.
	//
	// +kubebuilder:default=Restricted
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[^"\\\x00-\x1f\x7f]+$`
	Realm string `json:"realm,omitempty"`
	// A header that tells the backend the user's name. A client's own is dropped.
	UserHeader HeaderName `json:"userHeader,omitempty"`
	// Whether the backend gets the Authorization header, and so the password.
	ForwardCredentials bool `json:"forwardCredentials,omitempty"`
}

// SecretRef names a Secret in the same namespace.
type SecretRef struct {
	// The Secret's name.
	Name gatewayv1.ObjectName `json:"name"`
}

// ExternalAuth has the fields of an HTTPRoute's ExternalAuth filter, and more.
//
// +kubebuilder:validation:XValidation:message="http needs protocol: HTTP",rule="!has(self.http) || self.protocol == 'HTTP'"
// +kubebuilder:validation:XValidation:message="grpc needs protocol: GRPC",rule="!has(self.grpc) || self.protocol == 'GRPC'"
// +kubebuilder:validation:XValidation:message="backendRef needs a port",rule="has(self.backendRef.port)"
type ExternalAuth struct {
	// HTTP, where 200 approves (any 2xx with http.fixedPath), or GRPC, for Envoy's ext_authz protocol.
	//
	// +kubebuilder:validation:Enum=HTTP;GRPC
	Protocol string `json:"protocol"`
	// The server's Service. One in another namespace needs a ReferenceGrant from the kind
	// EdgePolicy of the group sluice.dev. A BackendTLSPolicy on it is honoured.
	BackendRef gatewayv1.BackendObjectReference `json:"backendRef"`
	// What an HTTP server is asked, and what is taken from its answer.
	HTTP *HTTPAuth `json:"http,omitempty"`
	// What a gRPC server is shown.
	GRPC *GRPCAuth `json:"grpc,omitempty"`
	// Shows the server the request's body.
	ForwardBody *ForwardBody `json:"forwardBody,omitempty"`
	// How long the server may take.
	//
	// +kubebuilder:default="5s"
	Timeout Duration `json:"timeout,omitempty"`
	// Headers that only the server may set, besides http.allowedResponseHeaders. A client's own are dropped.
	//
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	IdentityHeaders []HeaderName `json:"identityHeaders,omitempty"`
	// Sends a browser to sign in when the server answers 401.
	SignIn *SignIn `json:"signIn,omitempty"`
}

// AuthPath is a path, escaped as in a URL.
//
// +kubebuilder:validation:MaxLength=1024
// +kubebuilder:validation:Pattern=`^/([-A-Za-z0-9/._~!$&'()*+,;=:@]|%[0-9a-fA-F]{2})*$`
type AuthPath string

// HTTPAuth shapes the request to an HTTP server.
//
// +kubebuilder:validation:XValidation:message="path and fixedPath cannot be combined",rule="!has(self.path) || !has(self.fixedPath)"
type HTTPAuth struct {
	// A prefix for the client's path and query.
	Path AuthPath `json:"path,omitempty"`
	// What to ask for in place of the client's path and query, such as /oauth2/auth. It may have a query.
	//
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^/([-A-Za-z0-9/._~!$&'()*+,;=:@?]|%[0-9a-fA-F]{2})*$`
	FixedPath string `json:"fixedPath,omitempty"`
	// The client's headers that the server gets, besides Host and Authorization.
	//
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	AllowedHeaders []HeaderName `json:"allowedHeaders,omitempty"`
	// The headers of an approval that the backend gets; all, if none is named. A client's own are dropped.
	//
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	AllowedResponseHeaders []HeaderName `json:"allowedResponseHeaders,omitempty"`
}

// GRPCAuth shapes the request to a gRPC server.
type GRPCAuth struct {
	// The client's headers that the server gets; all, if none is named.
	//
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	AllowedHeaders []HeaderName `json:"allowedHeaders,omitempty"`
}

// ForwardBody bounds the body that a server is shown.
type ForwardBody struct {
	// In bytes. With 0 the server sees no body.
	//
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=65535
	MaxSize int32 `json:"maxSize"`
}

// SignIn is where a browser signs in.
type SignIn struct {
	// A path on the same host, such as /oauth2/start, or an http or https URL.
	//
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(https?:/)?/([^/\\#\x00-\x20\x7f][^\\#\x00-\x20\x7f]*)?$`
	URL string `json:"url"`
	// The query parameter that carries the URL which the browser asked for.
	//
	// +kubebuilder:default=rd
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9._~]+$`
	ReturnParameter string `json:"returnParameter,omitempty"`
}
