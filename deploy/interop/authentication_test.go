package interop

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	// annsLine has the bcrypt hash of "secret".
	annsLine   = "ann:$2b$04$Nq0m3rTz8kVb1xLp5sWd7esXteFl6LFvA1dX11.jsiqTzmL6XTkcW"
	annsBearer = "Bearer ann"
)

func (s *guardedSite) addUsers(name, file string) {
	s.objects = append(s.objects, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {auth: %q}}", name, file))
}

func TestBasicAuthentication(t *testing.T) {
	s := newGuardedSite(t)
	s.addUsers("admins", annsLine)
	s.guard(under("/admin"), "basicAuth: {secretRef: {name: admins}, userHeader: X-User}")
	s.serve(t)
	for _, client := range curlDefaults {
		s.want(t, client, "401", visitorIP, "/admin", "-H", "X-User: ann")
		s.want(t, client, "401", visitorIP, "/admin", "-u", "ann:wrong")
		s.want(t, client, "401", visitorIP, "/admin", "-u", "bob:secret")
		// With --anyauth, curl waits for the challenge.
		told := curl(t, client, nil, "--anyauth", "-u", "ann:secret", "-H", "X-User: root", "-H", "X_User: root",
			s.at(client, "/admin?tell=X-User&tell=X_User&tell=Authorization"))
		equal(t, "what the backend was told", told.String(), "[ann][][]")
	}
	equal(t, "requests at the backend", s.whole.Load(), 2)
}

func TestAnInvalidPolicyOpensNothing(t *testing.T) {
	s := newGuardedSite(t)
	s.addUsers("plain", "ann:secret")
	s.guard(under("/no-secret"), "basicAuth: {secretRef: {name: absent}}")
	s.guard(under("/bad-secret"), "basicAuth: {secretRef: {name: plain}}")
	s.guard(under("/no-service"), "externalAuth: {protocol: HTTP, backendRef: {name: absent, port: 80}, http: {}}")
	s.serve(t)
	for _, path := range []string{"/no-secret", "/bad-secret", "/no-service"} {
		s.want(t, http1, "500", visitorIP, path, "-u", "ann:secret")
		s.want(t, http1, "400", visitorIP, path+";x", "-u", "ann:secret")
	}
	s.want(t, http1, "200", visitorIP, "/")
	equal(t, "requests at the backend", s.whole.Load(), 1)
}

// authorizer knows annsBearer, by either protocol.
type authorizer struct {
	authv3.UnimplementedAuthorizationServer
}

func (authorizer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != annsBearer {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	w.Header().Set("X-User", "ann")
}

func (authorizer) Check(_ context.Context, r *authv3.CheckRequest) (*authv3.CheckResponse, error) {
	if r.GetAttributes().GetRequest().GetHttp().GetHeaders()["authorization"] != annsBearer {
		denied := &authv3.DeniedHttpResponse{Status: &typev3.HttpStatus{Code: typev3.StatusCode_Unauthorized}}
		return &authv3.CheckResponse{
			Status: status.New(codes.Unauthenticated, "").Proto(), HttpResponse: &authv3.CheckResponse_DeniedResponse{DeniedResponse: denied},
		}, nil
	}
	ok := &authv3.OkHttpResponse{Headers: []*corev3.HeaderValueOption{{Header: &corev3.HeaderValue{Key: "x-user", Value: "ann"}}}}
	return &authv3.CheckResponse{HttpResponse: &authv3.CheckResponse_OkResponse{OkResponse: ok}}, nil
}

// addAuthorizers makes the Services auth-http and auth-grpc, and down-http and down-grpc where nothing listens.
func (s *guardedSite) addAuthorizers(t *testing.T) {
	server, at := grpc.NewServer(), newPort()
	authv3.RegisterAuthorizationServer(server, authorizer{})
	l := at.listen(t)
	go func() { _ = server.Serve(l) }() // ends with Stop
	t.Cleanup(server.Stop)
	s.Services = append(s.Services,
		service{Name: "auth-http", Ports: http1.backend(t, authorizer{}, tuning{}).Ports}, service{Name: "auth-grpc", Ports: []port{at}},
		service{Name: "down-http", Ports: []port{newPort()}}, service{Name: "down-grpc", Ports: []port{newPort()}})
}

func asking(server string) string {
	settings := "protocol: HTTP, http: {allowedResponseHeaders: [X-User]}"
	if strings.HasSuffix(server, "grpc") {
		settings = "protocol: GRPC, grpc: {}"
	}
	return fmt.Sprintf("externalAuth: {backendRef: {name: %s, port: 80}, %s}", server, settings)
}

func TestExternalAuthentication(t *testing.T) {
	s := newGuardedSite(t)
	s.addAuthorizers(t)
	for _, server := range []string{"auth-http", "auth-grpc", "down-http", "down-grpc"} {
		s.guard(under("/policy/"+server), asking(server))
		filtered := under("/filter/" + server)
		filtered.Filter = "{type: ExternalAuth, " + asking(server) + "}"
		s.add(filtered)
	}
	s.serve(t)
	const credentials = "Authorization: " + annsBearer
	for _, way := range []string{"/policy", "/filter"} {
		for name, client := range map[string]protocol{"http": h2, "grpc": http1} {
			path := way + "/auth-" + name
			s.want(t, client, "401", visitorIP, path, "-H", "X-User: ann")
			s.want(t, client, "400", visitorIP, path+";x")
			s.want(t, client, "503", visitorIP, way+"/down-"+name, "-H", credentials)
			told := curl(t, client, payload(mib), "-T", "-", "-H", credentials, "-H", "X-User: root", "-H", "X_User: root", "-H", "Remote-User: root",
				s.at(client, path+"?tell=X-User&tell=X_User&tell=Remote-User"))
			equal(t, "what the backend was told at "+path, told.String(), "[ann][][]")
		}
	}
	equal(t, "requests at the backend", s.whole.Load(), 4)
}

func TestGRPCClientsUnderstandRefusals(t *testing.T) {
	s, backend := &guardedSite{}, newEchoService()
	_, endpoint := h2c.grpcBackend(t, backend, tuning{})
	s.Listeners, s.Services = []listener{h2c.listener()}, []service{h2c.service(endpoint)}
	s.addAuthorizers(t)
	s.guard(route{Kind: "GRPCRoute", Service: h2c.name}, asking("auth-grpc")+", rateLimits: [{requests: 2, per: 1h}]")
	s.serve(t)
	client := h2c.grpcClient(t, s.Listeners[0].Port, tuning{})
	signed := metadata.AppendToOutgoingContext(bounded(t), "authorization", annsBearer)
	_, err := client.UnaryCall(bounded(t), &pb.SimpleRequest{})
	equal(t, "with no credentials", status.Code(err), codes.Unauthenticated)
	must(t, echo(signed, client, mib))
	equal(t, "past the rate limit", status.Code(echo(signed, client, 1)), codes.ResourceExhausted)
	equal(t, "calls that the backend ran", backend.unaryCalls.Load(), 1)
}

// startOAuth2Proxy runs one that signs ann in by its own form, and so needs no provider.
func startOAuth2Proxy(t *testing.T, gateway port) service {
	at, nowhere := newPort(), http1.url(newPort())
	cmd := tool(t, "oauth2-proxy", "oauth2-proxy (or run make, which has it from .ci/tools)",
		"--http-address="+at.address(), "--htpasswd-file="+writeFile(t, "%s", annsLine),
		"--provider=github", "--login-url="+nowhere, "--redeem-url="+nowhere, "--validate-url="+nowhere, "--client-id=id", "--client-secret=secret",
		"--cookie-secret="+strings.Repeat("x", 32), "--email-domain=*",
		"--upstream=static://202", "--reverse-proxy", "--set-xauthrequest", "--whitelist-domain="+gateway.address())
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	awaitStatus(t, loopback, "200", http1.url(at)+"/ping")
	return service{Name: "oauth2-proxy", Ports: []port{at}}
}

func TestSigningInWithOAuth2Proxy(t *testing.T) {
	s, signIn := newGuardedSite(t), under("/oauth2")
	s.Services, signIn.Service = append(s.Services, startOAuth2Proxy(t, s.secure.Port)), "oauth2-proxy"
	s.add(signIn)
	s.attach("HTTPRoute", "route-0", `externalAuth: {protocol: HTTP, backendRef: {name: oauth2-proxy, port: 80}, signIn: {url: /oauth2/sign_in},
  http: {fixedPath: /oauth2/auth, allowedHeaders: [Cookie], allowedResponseHeaders: [X-Auth-Request-User]}}`)
	s.serve(t)

	const page = "/orders?tell=X-Auth-Request-User&tell=X-Auth-Request-Email"
	s.want(t, h2, "401", visitorIP, page, "-H", "X-Auth-Request-User: root", "-b", "_oauth2_proxy=forged")
	form, jar := curlFrom(t, visitorIP, "%{redirect_url}", "-H", "Accept: text/html", s.at(h2, page)), filepath.Join(t.TempDir(), "jar")
	equal(t, "where signing in leads", curlFrom(t, visitorIP, "%{redirect_url}", "-c", jar, "-d", "username=ann&password=secret", form), s.at(h2, page))
	equal(t, "requests at the backend", s.whole.Load(), 0)
	told := curl(t, h2, nil, "-b", jar, "-d", "order", "-H", "X-Auth-Request-User: root", "-H", "X-Auth-Request-Email: root", s.at(h2, page))
	equal(t, "what the backend was told", told.String(), "[ann][]")
}
