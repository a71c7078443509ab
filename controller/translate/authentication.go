package translate

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/dataplane/access"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

const (
	defaultAuthTimeout = 5 * time.Second
	// The API names no reason for a Secret that holds no users.
	reasonInvalidSecretRef = "InvalidSecretRef"
)

func (p *edgePolicy) readAuthentication(res *resolver, spec *api.EdgePolicySpec, guard *config.Guard) {
	p.authenticates = spec.BasicAuth != nil || spec.ExternalAuth != nil
	if spec.BasicAuth != nil {
		guard.Basic = p.readBasicAuth(res, spec.BasicAuth)
	}
	if spec.ExternalAuth != nil {
		auth := readExternalAuth(&routeResolver{resolver: *res, plaintext: true}, &p.uses, spec.ExternalAuth)
		auth.Timeout = cmp.Or(p.readDuration("externalAuth.timeout", spec.ExternalAuth.Timeout), auth.Timeout)
		for _, cause := range auth.invalid {
			p.invalid.add(invalidPolicy("%s", cause.message), "externalAuth")
		}
		p.unresolved.add(auth.unresolved, "externalAuth.backendRef")
		guard.External, p.identityHeaders = auth.ExternalAuth, addIdentities(p.identityHeaders, auth.identityHeaders...)
	}
}

func (p *edgePolicy) readBasicAuth(res *resolver, spec *api.BasicAuth) *config.BasicAuth {
	users, unresolved := res.users(referent(res.from, nil, spec.SecretRef.Name))
	p.unresolved.add(unresolved, "basicAuth.secretRef")
	auth := &config.BasicAuth{Realm: cmp.Or(spec.Realm, "Restricted"), Users: users, UserHeader: string(spec.UserHeader), KeepCredentials: spec.ForwardCredentials}
	if !httpguts.ValidHeaderFieldValue(auth.Realm) {
		p.invalid.add(invalidPolicy("has a control character"), "basicAuth.realm")
	}
	if auth.UserHeader != "" && !isSettable(auth.UserHeader) {
		p.invalid.add(invalidPolicy("%q is not a header that a backend can be given", auth.UserHeader), "basicAuth.userHeader")
	} else if auth.UserHeader != "" {
		p.identityHeaders = addIdentities(p.identityHeaders, auth.UserHeader)
	}
	return auth
}

func (res *resolver) users(name objectName) (map[string]string, problems) {
	stored, exists := res.inputs.userFiles.Get(res.reader, name)
	if !exists {
		return nil, problemf(reasonInvalidSecretRef, "Secret %s does not exist, or has nothing under the key %s", name, api.UsersKey)
	}
	users, err := stored.parse()
	if err != nil {
		return nil, problemf(reasonInvalidSecretRef, "Secret %s, key %s: %v", name, api.UsersKey, err)
	}
	return users, nil
}

// externalAuth is a server that a policy or a filter names.
type externalAuth struct {
	*config.ExternalAuth
	identityHeaders     []string
	invalid, unresolved problems
}

func readExternalAuth(res *routeResolver, uses *serviceUses, spec *api.ExternalAuth) externalAuth {
	auth := externalAuth{ExternalAuth: &config.ExternalAuth{Timeout: defaultAuthTimeout, BodyBytes: int(max(0, orZero(spec.ForwardBody).MaxSize))}}
	auth.Service, auth.unresolved = uses.use(res, spec.BackendRef)
	switch gatewayv1.HTTPRouteExternalAuthProtocol(spec.Protocol) {
	case gatewayv1.HTTPRouteExternalAuthHTTPProtocol:
		auth.readHTTP(orZero(spec.HTTP))
	case gatewayv1.HTTPRouteExternalAuthGRPCProtocol:
		auth.GRPC = true
		auth.RequestHeaders = checkedTexts(&auth.invalid, "grpc.allowedHeaders", orZero(spec.GRPC).AllowedHeaders, httpguts.ValidHeaderFieldName)
	default:
		auth.invalid.add(unsupported("%q is neither HTTP nor GRPC", spec.Protocol), "protocol")
	}
	if spec.SignIn != nil {
		auth.readSignIn(spec.SignIn)
	}
	named := checkedTexts(&auth.invalid, "identityHeaders", spec.IdentityHeaders, isSettable)
	auth.identityHeaders = addIdentities(nil, only(slices.Concat(auth.ResponseHeaders, named, access.CommonIdentityHeaders), isSettable)...)
	return auth
}

func (auth *externalAuth) readHTTP(spec api.HTTPAuth) {
	auth.RequestHeaders = checkedTexts(&auth.invalid, "http.allowedHeaders", spec.AllowedHeaders, httpguts.ValidHeaderFieldName)
	auth.ResponseHeaders = checkedTexts(&auth.invalid, "http.allowedResponseHeaders", spec.AllowedResponseHeaders, isSettable)
	if auth.FixedPath = spec.FixedPath != ""; !auth.FixedPath {
		auth.Path = config.ReplacePrefix("/", string(spec.Path)).With // escaped, and with no slash at its end
	} else if auth.Path = spec.FixedPath; auth.Path[0] != '/' || !isURL(auth.Path) {
		auth.invalid.add(unsupported("%q is not a path", auth.Path), "http.fixedPath")
	}
}

func (auth *externalAuth) readSignIn(spec *api.SignIn) {
	auth.SignIn, auth.ReturnParameter = spec.URL, cmp.Or(spec.ReturnParameter, "rd")
	if !isURL(auth.SignIn) {
		auth.invalid.add(unsupported("%q is not a URL", auth.SignIn), "signIn.url")
	}
}

func isURL(text string) bool {
	_, err := url.ParseRequestURI(text)
	return err == nil && !strings.ContainsAny(text, " #")
}

// isSettable leaves out the headers that describe the connection or the framing.
func isSettable(name string) bool {
	return httpguts.ValidHeaderFieldName(name) && message.KindOf(name).Forwarded()
}

// addIdentities leaves out the headers in which a client brings its credentials.
func addIdentities(list []string, names ...string) []string {
	for _, name := range names {
		if name = http.CanonicalHeaderKey(name); name != "Authorization" && name != "Cookie" {
			list = appendNew(list, name)
		}
	}
	return list
}

func (r *rule) addAuthFilter(res *routeResolver, filters *config.Filters, spec *gatewayv1.HTTPExternalAuthFilter, place string) {
	r.authenticates = true
	r.invalid.add(setFilter(&filters.ExternalAuth, spec, func(spec *gatewayv1.HTTPExternalAuthFilter) (*config.ExternalAuth, problems) {
		return r.authFilter(res, spec, place)
	}), "%s", place)
}

// authFilter reads the API's filter as the policy's externalAuth, of which it is a subset.
func (r *rule) authFilter(res *routeResolver, spec *gatewayv1.HTTPExternalAuthFilter, place string) (*config.ExternalAuth, problems) {
	names := func(texts []string) []api.HeaderName {
		return mapped(texts, func(text string) api.HeaderName { return api.HeaderName(text) })
	}
	overHTTP := orZero(spec.HTTPAuthConfig)
	auth := readExternalAuth(res, &r.serviceUses, &api.ExternalAuth{
		Protocol: string(spec.ExternalAuthProtocol), BackendRef: spec.BackendRef,
		HTTP: &api.HTTPAuth{
			Path: api.AuthPath(overHTTP.Path), AllowedHeaders: names(overHTTP.AllowedRequestHeaders), AllowedResponseHeaders: names(overHTTP.AllowedResponseHeaders),
		},
		GRPC:        &api.GRPCAuth{AllowedHeaders: names(orZero(spec.GRPCAuthConfig).AllowedRequestHeaders)},
		ForwardBody: &api.ForwardBody{MaxSize: int32(orZero(spec.ForwardBody).MaxSize)},
	})
	r.unresolved.add(auth.unresolved, "%s", place)
	r.identityHeaders = addIdentities(r.identityHeaders, auth.identityHeaders...)
	return auth.ExternalAuth, auth.invalid
}
