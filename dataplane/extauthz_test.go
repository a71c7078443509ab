package dataplane_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"

	"sluice.dev/sluice/dataplane/config"
)

// authorizer is an ext_authz server that decides by the Authorization field.
type authorizer chan *authv3.AttributeContext

func headerOptions(pairs ...string) (options []*corev3.HeaderValueOption) {
	for i := 0; i < len(pairs); i += 2 {
		options = append(options, &corev3.HeaderValueOption{Header: &corev3.HeaderValue{Key: pairs[i], Value: pairs[i+1]}})
	}
	return options
}

func (a authorizer) Check(_ context.Context, request *authv3.CheckRequest) (*authv3.CheckResponse, error) {
	a <- request.GetAttributes()
	allow := func(ok *authv3.OkHttpResponse) (*authv3.CheckResponse, error) {
		return &authv3.CheckResponse{Status: &status.Status{}, HttpResponse: &authv3.CheckResponse_OkResponse{OkResponse: ok}}, nil
	}
	switch request.GetAttributes().GetRequest().GetHttp().GetHeaders()["authorization"] {
	case "good":
		return allow(&authv3.OkHttpResponse{
			Headers:         headerOptions("x-user", "ann", "content-length", "1", "transfer-encoding", "chunked", "host", "b", ":path", "/b"),
			HeadersToRemove: []string{"authorization", "host"}, ResponseHeadersToAdd: headerOptions("set-cookie", "a=1", "content-length", "9"),
			QueryParametersToSet: []*corev3.QueryParameter{{Key: "user", Value: "a n"}}, QueryParametersToRemove: []string{"token"},
		})
	case "two lines":
		return allow(&authv3.OkHttpResponse{Headers: headerOptions("x-user", "ann\r\nx-role: root")})
	case "error":
		return nil, errors.New("out of order")
	case "empty":
		return &authv3.CheckResponse{}, nil
	case "bare":
		return &authv3.CheckResponse{Status: &status.Status{Code: 7}}, nil
	}
	denied := &authv3.DeniedHttpResponse{Status: &typev3.HttpStatus{Code: 401}, Headers: headerOptions("www-authenticate", "Bearer"), Body: "who?"}
	return &authv3.CheckResponse{Status: &status.Status{Code: 16}, HttpResponse: &authv3.CheckResponse_DeniedResponse{DeniedResponse: denied}}, nil
}

func TestExtAuthz(t *testing.T) {
	forEachVersion(t, func(t *testing.T, d dialect) {
		listener, server, asked := listenOn(t, "127.0.0.1:0"), grpc.NewServer(), make(authorizer, 16)
		authv3.RegisterAuthorizationServer(server, asked)
		go func() { _ = server.Serve(listener) }()
		defer server.Stop()
		app, r := newWitness(t, http1, nil), &routes{}
		all := config.ExternalAuth{Service: r.backend(1, addressOf(listener)).Service, GRPC: true, Timeout: patience, BodyBytes: 16}
		few := all
		few.RequestHeaders = []string{"Authorization"}
		g := d.startGuarded(t, r.toWitness("/", app, authenticatedBy(&all)).toWitness("/few", app, authenticatedBy(&few)))

		header, _ := g.wantStatus(t, 200, g.requestFor("POST", "/a?token=t&%75ser=root&x=%2f", unsized("body"), "Authorization: good", "X_User: root", "X-Bytes: \xff"))
		wantFields(t, header, "Set-Cookie: a=1")
		attributes, got := <-asked, app.next(t)
		seen := attributes.GetRequest().GetHttp()
		summary := fmt.Sprintln(attributes.GetSource().GetAddress().GetSocketAddress().GetAddress(), seen.GetMethod(), seen.GetPath(), seen.GetBody(), seen.GetHeaders()["x-bytes"])
		if summary != "127.0.0.1 POST /a?token=t&%75ser=root&x=%2f body !\n" {
			t.Errorf("the server was asked %s", summary)
		}
		wantFields(t, got.Header, "X-User: ann", "X_User: ", "Authorization: ")
		if got.body != "body" || got.Host != g.address.String() || got.RequestURI != "/a?x=%2f&user=a+n" {
			t.Errorf("the backend got %s%s %q", got.Host, got.RequestURI, got.body)
		}

		header, body := g.wantStatus(t, 401, g.requestFor("GET", "/few", nil, "Authorization: bad", "Cookie: a=1"))
		wantFields(t, header, "WWW-Authenticate: Bearer")
		if shown := (<-asked).GetRequest().GetHttp().GetHeaders(); body != "who?" || len(shown) != 1 {
			t.Errorf("got %q, after showing %v", body, shown)
		}
		for credential, want := range map[string]int{"bare": 403, "two lines": 503, "error": 503, "empty": 503} {
			g.wantGet(t, want, "/", "Authorization: "+credential)
		}
		app.sawNothing(t)
	})
}
